import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inspectArchive } from '../../../dist/workers/archive/tasks.js';
import { BUILT_DATA, builtFile } from '../../data-sets/files.js';
import { type DataSet, type DataSetName, featuresOf } from '../../data-sets/index.js';
import type { Row } from '../../harness/report.js';
import { geometricMean } from '../../harness/statistics.js';
import type { Bench } from '../../harness/suite.js';
import { exportWithTilewright, exportWithTippecanoe, hasTippecanoe } from './programs.js';

const MAX_ZOOMS: Record<DataSetName, number> = {
  cities: 12,
  counties: 12,
  streets: 16,
  coast: 10,
  astana: 16,
  lakes: 9,
};
const QUICK_MAX_ZOOMS: Record<DataSetName, number> = {
  cities: 9,
  counties: 9,
  streets: 13,
  coast: 4,
  astana: 13,
  lakes: 4,
};

export default async function exportSuite(bench: Bench): Promise<void> {
  const { sets, quick, maxZoom, format, wants, report } = bench;
  const hasPeer = wants('tippecanoe') && hasTippecanoe();
  if (wants('tippecanoe') && !hasPeer)
    report.note('tippecanoe is not on PATH, so there is no ratio.');
  const contenders = [
    { program: 'tilewright', write: exportWithTilewright },
    ...(hasPeer ? [{ program: 'tippecanoe', write: exportWithTippecanoe }] : []),
  ];
  const speedUps: number[] = [];
  for (const set of sets) {
    const input = await linesOf(set);
    const zoom = maxZoom ?? (quick ? QUICK_MAX_ZOOMS : MAX_ZOOMS)[set.name];
    const folder = await mkdtemp(join(BUILT_DATA, 'export-'));
    const rows: Row[] = [];
    const times: number[] = [];
    try {
      for (const { program, write } of contenders) {
        const output = join(folder, `${program}.${format}`);
        const began = performance.now();
        await write(input, output, zoom);
        const seconds = (performance.now() - began) / 1000;
        const { tiles, bytes } = await inspectArchive({ input: output });
        times.push(seconds);
        rows.push({ program, seconds, tiles, MB: bytes / 1e6, '× our time': seconds / times[0] });
      }
    } finally {
      await rm(folder, { recursive: true });
    }
    report.table(`${set.name}, zooms 0–${zoom}`, rows);
    if (hasPeer) speedUps.push(times[1] / times[0]);
  }
  if (!hasPeer) return;
  const measure = `export: against tippecanoe, geometric mean of ${sets.length} sets`;
  report.target({ measure, value: geometricMean(speedUps), unit: '×', atLeast: 3 });
}

/** One feature a line, which is what `tippecanoe -P` can read in parallel. */
function linesOf(set: DataSet): Promise<string> {
  return builtFile(`${set.name}.geojsonl`, async (path) => {
    await writeFile(
      path,
      (await featuresOf(set)).map((feature) => `${JSON.stringify(feature)}\n`),
    );
  });
}
