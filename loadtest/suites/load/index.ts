import { stat } from 'node:fs/promises';
import { builtFile, writeFeatures } from '../../data-sets/files.js';
import { smallPolygons } from '../../data-sets/generated.js';
import { fileOf, type DataSet } from '../../data-sets/index.js';
import { inChild } from '../../harness/child.js';
import { expectSuccess, sendLoad } from '../../harness/http-load.js';
import type { Row } from '../../harness/report.js';
import { settledMegabytes, startServer, withServer } from '../../harness/server.js';
import { median } from '../../harness/statistics.js';
import type { Bench } from '../../harness/suite.js';
import { tileLists, tilePath } from '../../harness/tile-lists.js';
import type parse from './parse.js';

const PARSE = new URL('parse.ts', import.meta.url);
const FEW_WORKERS = 2;
const MANY_WORKERS = 6;

export default async function load(bench: Bench): Promise<void> {
  if (bench.wants('time')) await loadTime(bench);
  if (bench.wants('memory')) await memory(bench);
}

async function loadTime({ sets, quick, report }: Bench): Promise<void> {
  const timeToReady = (file: string): Promise<number> =>
    withServer(startServer([file]), async ({ readyMs }) => readyMs);
  const typical = async (time: () => Promise<number>): Promise<number> => {
    const times: number[] = [];
    while (times.length < (quick ? 1 : 5)) times.push(await time());
    return median(times);
  };

  const onePolygon = await builtFile('one.geojson', (path) =>
    writeFeatures(path, smallPolygons(1)),
  );
  const startUpMs = await typical(() => timeToReady(onePolygon));
  const rows: Row[] = [];
  for (const set of sets) {
    const file = await fileOf(set);
    const parseMs = await typical(() => inChild<typeof parse>(PARSE, file));
    const readyMs = await typical(() => timeToReady(file));
    const value = (readyMs - startUpMs) / parseMs;
    rows.push({
      set: set.name,
      'start to ready ms': readyMs,
      'load ms': readyMs - startUpMs,
      'JSON.parse ms': parseMs,
      '× JSON.parse': value,
    });
    report.target({
      measure: `load, ${set.name}: time over JSON.parse`,
      value,
      unit: '×',
      atMost: 2.5,
    });
  }
  report.table(
    `Load time (with one feature, start to ready takes ${Math.round(startUpMs)} ms)`,
    rows,
  );
}

async function memory({ sets, report }: Bench): Promise<void> {
  const rows: Row[] = [];
  for (const set of sets) {
    const fileSize = (await stat(await fileOf(set))).size / 1e6;
    const few = await memoryWith(FEW_WORKERS, set);
    const many = await memoryWith(MANY_WORKERS, set);
    const perWorker = (many.used - few.used) / (MANY_WORKERS - FEW_WORKERS);
    rows.push({
      set: set.name,
      file: fileSize,
      loaded: few.loaded,
      'after serving': few.used,
      'each further worker': perWorker,
    });
    const [prefix, unit] = [`load, ${set.name}: memory`, ' MB'];
    report.target({ measure: prefix, value: few.loaded, unit, atMost: 150 + 1.5 * fileSize });
    report.target({ measure: `${prefix} of a further worker`, value: perWorker, unit, atMost: 40 });
  }
  report.table(`Resident MB with ${FEW_WORKERS} workers and no cache`, rows);
}

/** A worker's heap grows with use, so it is weighed after it has cut tiles. */
async function memoryWith(
  workers: number,
  set: DataSet,
): Promise<{ loaded: number; used: number }> {
  const paths = (await tileLists(set, 1500)).measured.map((tile) => tilePath(set.name, tile));
  const args = [await fileOf(set), '--cache-size', '0', '--workers', `${workers}`];
  return withServer(startServer(args), async (server) => {
    const loaded = await settledMegabytes(server);
    const headers = { 'accept-encoding': 'br' };
    expectSuccess(await sendLoad({ url: server.url, paths, headers, connections: workers * 8 }));
    return { loaded, used: server.residentBytes() / 1e6 };
  });
}
