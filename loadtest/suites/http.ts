import { fileURLToPath } from 'node:url';
import { pack } from '../../dist/workers/pack.js';
import { DATA_SETS, fileOf, type DataSet } from '../data-sets/index.js';
import { NODE_FLAGS } from '../harness/child.js';
import { expectSuccess, sendLoad, type LoadResult } from '../harness/http-load.js';
import type { Row } from '../harness/report.js';
import { startNodeServer, startServer, withServer, type RunningServer } from '../harness/server.js';
import { geometricMean, median, percentile } from '../harness/statistics.js';
import type { Bench } from '../harness/suite.js';
import { tileLists, tilePath, type TileLists } from '../harness/tile-lists.js';

const headers = { 'accept-encoding': 'br' };
const WARM_UP_SECONDS = 2;
/** About 2 kB of Kansas. */
const CACHED_TILE = '/counties/7/29/49';

export default async function http(bench: Bench): Promise<void> {
  if (bench.wants('uncached')) await uncached(bench);
  if (bench.wants('cached')) await cached(bench);
}

async function uncached({ sets, quick, report }: Bench): Promise<void> {
  const speedUps: number[] = [];
  for (const set of sets) {
    const lists = await tileLists(set, quick ? 600 : 3000);
    const args = [await fileOf(set), '--cache-size', '0', '--max-tile-size', '0'];
    const ours = await requestOnce(startServer(args), set, set.name, lists);
    const rows = [rowOf('tilewright', ours)];
    let fastest = 0;
    for (const baseline of baselinesFor(set)) {
      const starting = startBaseline('pooled-server.ts', baseline, set.name);
      const theirs = await requestOnce(starting, set, 'warm-up', lists);
      rows.push({ ...rowOf(baseline, theirs), '× our time': ours.perSecond / theirs.perSecond });
      fastest = Math.max(fastest, theirs.perSecond);
    }
    report.table(`${set.name}, uncached`, rows);
    speedUps.push(ours.perSecond / fastest);
  }
  const measure = `http, uncached: against the faster baseline, geometric mean of ${sets.length} sets`;
  report.target({ measure, value: geometricMean(speedUps), unit: '×', atLeast: 2.5 });
}

/** On the coast the per-tile pipeline would take many minutes, as the cut suite shows. */
function baselinesFor({ name }: DataSet): string[] {
  return name === 'coast' ? ['geojson-vt'] : ['geojson-vt', 'per-tile'];
}

function requestOnce(
  starting: Promise<RunningServer>,
  { name }: DataSet,
  warmUpSource: string,
  { measured, warmUp }: TileLists,
): Promise<LoadResult> {
  return withServer(starting, async ({ url }) => {
    const warmUpPaths = warmUp.map((tile) => tilePath(warmUpSource, tile));
    expectSuccess(await sendLoad({ url, headers, paths: warmUpPaths, seconds: WARM_UP_SECONDS }));
    const paths = measured.map((tile) => tilePath(name, tile));
    return expectSuccess(await sendLoad({ url, headers, paths }));
  });
}

async function cached({ quick, report }: Bench): Promise<void> {
  const run = async ({ url }: RunningServer): Promise<LoadResult> =>
    expectSuccess(await sendLoad({ url, headers, paths: [CACHED_TILE], seconds: quick ? 1 : 2 }));

  await withServer(startServer([await fileOf(DATA_SETS.counties)]), async (tilewright) => {
    const tile = await (await fetch(tilewright.url + CACHED_TILE)).arrayBuffer();
    const body = Buffer.from(pack(new Uint8Array(tile), 'br').body).toString('base64');
    await withServer(startBaseline('constant-server.ts', body), async (express) => {
      const rows: Row[] = [];
      const speedUps: number[] = [];
      // The two take turns so that a drift of the machine touches both. Round 0 warms them up.
      for (let round = 0; round <= (quick ? 1 : 3); round++) {
        const [ours, theirs] = [await run(tilewright), await run(express)];
        if (round === 0) continue;
        rows.push(rowOf('tilewright', ours), rowOf('Express, constant bytes', theirs));
        speedUps.push(ours.perSecond / theirs.perSecond);
      }
      report.table('One cached tile', rows);
      const measure = 'http, cached: against Express answering constant bytes';
      report.target({ measure, value: median(speedUps), unit: '×', atLeast: 2.5 });
    });
  });
}

function startBaseline(file: string, ...args: string[]): Promise<RunningServer> {
  const path = fileURLToPath(new URL(`../baselines/${file}`, import.meta.url));
  return startNodeServer([...NODE_FLAGS, path, ...args], { NODE_ENV: 'production' });
}

function rowOf(
  server: string,
  { perSecond, latenciesMs, bodyBytes, generatorCpu }: LoadResult,
): Row {
  return {
    server,
    requests: latenciesMs.length,
    'bytes each': bodyBytes / latenciesMs.length,
    'requests/s': perSecond,
    'p50 ms': median(latenciesMs),
    'p99 ms': percentile(latenciesMs, 99),
    'generator CPU %': generatorCpu * 100,
  };
}
