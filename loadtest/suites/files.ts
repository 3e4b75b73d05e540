import { copyFile, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DATA_SETS, fileOf } from '../data-sets/index.js';
import { readFeatures, writeFeatures } from '../data-sets/files.js';
import { settledMegabytes, startServer, withServer } from '../harness/server.js';
import { median } from '../harness/statistics.js';
import type { Bench } from '../harness/suite.js';

const FILE_COUNT = 500;

export default async function files(bench: Bench): Promise<void> {
  for (const [part, run] of Object.entries({ start, reload })) {
    if (!bench.wants(part)) continue;
    const folder = await mkdtemp(join(tmpdir(), 'tilewright-bench-'));
    await run(bench, folder).finally(() => rm(folder, { recursive: true }));
  }
}

async function start({ quick, report }: Bench, folder: string): Promise<void> {
  const counties = await readFeatures(await fileOf(DATA_SETS.counties));
  for (let n = 0; n < FILE_COUNT; n++) {
    const collection = { type: 'FeatureCollection', features: counties.slice(n * 6, n * 6 + 6) };
    await writeFile(join(folder, `${n}.geojson`), JSON.stringify(collection));
  }
  const timeToReady = async (input: string): Promise<number> => {
    const times: number[] = [];
    for (let run = 0; run < (quick ? 3 : 7); run++) {
      times.push(await withServer(startServer([input]), async ({ readyMs }) => readyMs));
    }
    return median(times);
  };
  const [one, all] = [await timeToReady(join(folder, '0.geojson')), await timeToReady(folder)];
  report.table('From the command to ready', [
    { input: 'one file of six counties', ms: one },
    { input: `a folder of ${FILE_COUNT} such files`, ms: all },
  ]);
  report.target({ measure: 'files: a small file is ready', value: one, unit: ' ms', atMost: 500 });
}

async function reload({ quick, report }: Bench, folder: string): Promise<void> {
  // Two versions take turns, as data that has not changed is not swapped in.
  const whole = await fileOf(DATA_SETS.cities);
  const versions = [whole, join(folder, 'shorter')];
  await writeFeatures(versions[1], (await readFeatures(whole)).slice(1));
  const [served, next] = [join(folder, 'cities.geojson'), join(folder, 'next')];
  await copyFile(whole, served);
  const count = quick ? 6 : 30;

  await withServer(startServer([served, '--cache-size', '0']), async (server) => {
    const tileJson = async (): Promise<string> => (await fetch(`${server.url}/cities`)).text();
    const delays: number[] = [];
    const megabytes: number[] = [];
    for (let round = 1; round <= count; round++) {
      const before = await tileJson();
      await copyFile(versions[round % 2], next);
      await rename(next, served);
      const replacedAt = performance.now();
      while ((await tileJson()) === before) await sleep(20);
      delays.push(performance.now() - replacedAt);
      // Enough at once that every worker opens the new snapshot.
      const tiles = Array.from({ length: 16 }, (_, x) =>
        fetch(`${server.url}/cities/6/${x + 28}/22`),
      );
      await Promise.all(tiles.map(async (tile) => (await tile).arrayBuffer()));
      if (round === 1 || round === count) megabytes.push(await settledMegabytes(server));
    }
    const [first, last] = megabytes;
    report.table('Replacing cities', [
      { 'ms until served': median(delays), 'MB after 1': first, [`MB after ${count}`]: last },
    ]);
    const measure = `files: memory after ${count} reloads, against that after one`;
    report.target({ measure, value: last / first, unit: '×', atMost: 1.2 });
  });
}
