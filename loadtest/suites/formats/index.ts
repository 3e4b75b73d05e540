import type { DataSet, DataSetName } from '../../data-sets/index.js';
import { inChild } from '../../harness/child.js';
import type { Row } from '../../harness/report.js';
import type { Bench } from '../../harness/suite.js';
import { canWriteParquet, formatFile, FORMATS, type FormatName } from './files.js';
import type { default as load, Load } from './load.js';

const LOAD = new URL('load.ts', import.meta.url);

/** Of the larger size. */
const VERTICES: Record<DataSetName, number> = {
  cities: 130_000,
  counties: 700_000,
  streets: 400_000,
  coast: 1_000_000,
  astana: 400_000,
  lakes: 1_000_000,
};

interface Result {
  format: FormatName;
  small: Load;
  large: Load;
}

export default async function formats(bench: Bench): Promise<void> {
  const hasParquet = await canWriteParquet();
  if (!hasParquet)
    bench.report.note('This ogr2ogr cannot write Parquet, so GeoParquet is left out.');
  const names = (Object.keys(FORMATS) as FormatName[]).filter(
    (name) => name === 'geojson' || (bench.wants(name) && (hasParquet || name !== 'geoparquet')),
  );
  for (const set of bench.sets) {
    const results: Result[] = [];
    for (const format of names) {
      const small = await measure(set, VERTICES[set.name] / 10, format, 1);
      const large = await measure(set, VERTICES[set.name], format, bench.quick ? 1 : 3);
      results.push({ format, small, large });
    }
    reportOn(set, results, bench);
  }
}

/** The run of median time. */
async function measure(
  set: DataSet,
  vertices: number,
  format: FormatName,
  runs: number,
): Promise<Load> {
  const file = await formatFile(set, vertices, format);
  const loads: Load[] = [];
  while (loads.length < runs) loads.push(await inChild<typeof load>(LOAD, file));
  return loads.sort((a, b) => a.ms - b.ms)[runs >> 1];
}

function reportOn(set: DataSet, results: Result[], { report }: Bench): void {
  const base = results[0].large;
  const rows = results.map(({ format, small, large }): Row => {
    if (large.features !== base.features) {
      throw new Error(`${format} gave ${large.features} features, and GeoJSON ${base.features}`);
    }
    return {
      format,
      'ms, a tenth': small.ms,
      ms: large.ms,
      'CPU ms': large.cpuMs,
      '× GeoJSON': large.ms / base.ms,
      'MB, a tenth': small.megabytes,
      MB: large.megabytes,
    };
  });
  report.table(`Loading ${base.features.toLocaleString('en-US')} features of ${set.name}`, rows);
  const worst = (measure: string, ratio: (result: Result) => number, atMost: number): void => {
    const top = results.reduce((a, b) => (ratio(b) > ratio(a) ? b : a));
    report.target({
      measure: `formats, ${set.name}: ${measure} (worst: ${top.format})`,
      value: ratio(top),
      unit: '×',
      atMost,
    });
  };
  worst("time over GeoJSON's", ({ large }) => large.ms / base.ms, 2);
  worst('time at ten times the size', ({ small, large }) => large.ms / small.ms, 10);
  worst(
    'memory at ten times the size',
    ({ small, large }) => large.megabytes / small.megabytes,
    10,
  );
}
