import { mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DATA_SETS, fileOf, placesOf } from '../data-sets/index.js';
import { expectSuccess, sendLoad } from '../harness/http-load.js';
import type { Report } from '../harness/report.js';
import { startServer, withServer, type RunningServer } from '../harness/server.js';
import { distinctTiles, tilePath } from '../harness/tile-lists.js';
import { atRate, Client } from './client.js';
import { heavyViewports } from './heavy.js';
import { memoryGrowth, readMetrics, vitalsOf } from './watch.js';

const ROUND_SECONDS = 5;
const ABANDONED_VIEWPORTS_PER_SECOND = 10;
const PATIENCE_MS = 3;
const SETS = [DATA_SETS.streets, DATA_SETS.cities, DATA_SETS.counties];

interface SoakOptions {
  seconds: number;
  cacheMb: number;
}

type Round = { at: number; perSecond: number; megabytes: number; cacheMb: number };

export async function soak({ seconds, cacheMb }: SoakOptions, report: Report): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'tilewright-soak-'));
  const counties = await readFile(await fileOf(DATA_SETS.counties), 'utf8');
  const changing = join(folder, 'counties.geojson');
  async function change(round: number): Promise<void> {
    await writeFile(`${changing}.new`, counties.replace('"name":"', `"name":"${round} `));
    await rename(`${changing}.new`, changing);
  }

  try {
    await change(0);
    const files = [await fileOf(DATA_SETS.streets), await fileOf(DATA_SETS.cities), changing];
    const starting = startServer([...files, '--cache-size', `${cacheMb}MB`]);
    const rounds = await withServer(starting, (server) => runRounds(server, seconds, change));

    const shown = rounds.filter((_, i) => (i + 1) % Math.ceil(rounds.length / 12) === 0);
    const rows = shown.map((round) => ({
      s: Math.round(round.at),
      'requests/s': round.perSecond,
      'cache MB': round.cacheMb,
      'resident MB': round.megabytes,
    }));
    report.table('Soak', rows);
    const fullFrom = rounds.findIndex((round) => round.cacheMb > cacheMb * 0.9);
    if (fullFrom < 0) throw new Error('The cache never filled: use more seconds or a smaller one.');
    const value = memoryGrowth(rounds.slice(fullFrom));
    report.target({ measure: 'memory growth with a full cache', value, unit: '%', atMost: 5 });
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** Each round reloads a file, asks for other tiles at full speed, and abandons some heavy ones. */
async function runRounds(
  { url, pid }: RunningServer,
  seconds: number,
  change: (round: number) => Promise<void>,
): Promise<Round[]> {
  const places = await Promise.all(SETS.map(placesOf));
  const nextViewport = await heavyViewports();
  const impatient = new Client(url, Date.now());
  const rounds: Round[] = [];
  while (impatient.seconds < seconds) {
    const seed = rounds.length + 1;
    const lists = SETS.map(({ name, zooms: [low, high] }, i) =>
      distinctTiles(places[i], [low, high + 2], 20_000, seed).map((tile) => tilePath(name, tile)),
    );
    const paths = lists[0].flatMap((_, i) => lists.map((list) => list[i % list.length]));
    await change(seed);
    const [load] = await Promise.all([
      sendLoad({ url, paths, seconds: ROUND_SECONDS, headers: { 'accept-encoding': 'br' } }),
      atRate(ABANDONED_VIEWPORTS_PER_SECOND, ROUND_SECONDS, async () => {
        await Promise.all(nextViewport().map((path) => impatient.get(path, PATIENCE_MS)));
      }),
    ]);
    rounds.push({
      at: impatient.seconds,
      perSecond: expectSuccess(load).perSecond,
      megabytes: vitalsOf(pid).megabytes,
      cacheMb: (await readMetrics(url)).get('tilewright_cache_bytes')! / 1e6,
    });
  }
  impatient.close();
  return rounds;
}
