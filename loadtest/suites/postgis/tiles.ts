import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { plainTileQuery } from '../../baselines/postgis.js';
import { loadTable, startTileDatabase } from '../../baselines/postgis-table.js';
import { DATA_SETS, featuresOf } from '../../data-sets/index.js';
import { expectSuccess, sendLoad } from '../../harness/http-load.js';
import { type RunningServer, startServer, withServer } from '../../harness/server.js';
import { median } from '../../harness/statistics.js';
import type { Bench } from '../../harness/suite.js';
import { tileLists, tilePath } from '../../harness/tile-lists.js';
import { ourQuery, type QueryOf, runDirectly } from './direct.js';

const CONNECTIONS = 8;
const headers = { 'accept-encoding': 'br' };

type Contender = () => Promise<{ perSecond: number; bodyBytes: number }>;

export async function tiles({ quick, report }: Bench): Promise<void> {
  const set = DATA_SETS.streets;
  const { measured } = await tileLists(set, quick ? 400 : 1500);
  const db = await startTileDatabase();
  try {
    const columns = await loadTable(db, set.name, await featuresOf(set));
    const direct =
      (queryOf: QueryOf): Contender =>
      () =>
        runDirectly(db.url, CONNECTIONS, measured.map(queryOf));
    const plain = plainTileQuery(set.name, columns);

    await withServer(serve(db.url, set.name), async ({ url, readyMs }) => {
      const overHttp =
        (source: string): Contender =>
        async () => {
          const paths = measured.map((tile) => tilePath(source, tile));
          return expectSuccess(await sendLoad({ url, headers, paths }));
        };
      const results = await byTurns(quick ? 1 : 3, {
        'our query, no HTTP': direct(await ourQuery(db.url, set.name)),
        'queried, over HTTP': overHttp('queried'),
        'mirrored, over HTTP': overHttp('mirrored'),
        'plain prepared ST_AsMVT, no HTTP': direct(({ z, x, y }) => ({
          ...plain,
          values: [z, x, y],
        })),
      });
      report.table(
        `streets in PostGIS, ${measured.length} uncached tiles`,
        results.map(({ name, perSecond, bodyBytes }) => ({
          way: name,
          'tiles/s': perSecond,
          'bytes each': bodyBytes / measured.length,
        })),
      );
      report.note(`The server was ready, mirror included, after ${Math.round(readyMs)} ms.`);
      const [bare, queried, mirrored] = results.map(({ perSecond }) => perSecond);
      report.target({
        measure: 'postgis: uncached HTTP against the same query and compression with no HTTP',
        value: (queried / bare) * 100,
        unit: '%',
        atLeast: 80,
      });
      const measure = 'postgis: a mirrored table against the queried one';
      report.target({ measure, value: mirrored / queried, unit: '×', atLeast: 3 });
    });
  } finally {
    await db.close();
  }
}

async function serve(input: string, table: string): Promise<RunningServer> {
  const folder = await mkdtemp(join(tmpdir(), 'tilewright-'));
  const file = join(folder, 'config.yaml');
  const queried = { input, table, layer: table };
  const sources = { queried, mirrored: { ...queried, mirror: true } };
  await writeFile(
    file,
    JSON.stringify({ cache_size: 0, max_tile_size: 0, pool_size: CONNECTIONS, sources }),
  );
  return startServer(['--config', file]).finally(() => rm(folder, { recursive: true }));
}

/** They take turns so that a drift of the machine touches all. Round 0 warms them up. */
async function byTurns(
  rounds: number,
  contenders: Record<string, Contender>,
): Promise<{ name: string; perSecond: number; bodyBytes: number }[]> {
  const tallies = Object.entries(contenders).map(([name, run]) => ({
    name,
    run,
    rates: [] as number[],
    bodyBytes: 0,
  }));
  for (let round = 0; round <= rounds; round++) {
    for (const tally of tallies) {
      const { perSecond, bodyBytes } = await tally.run();
      if (round > 0) tally.rates.push(perSecond);
      tally.bodyBytes = bodyBytes;
    }
  }
  return tallies.map(({ name, rates, bodyBytes }) => ({
    name,
    perSecond: median(rates),
    bodyBytes,
  }));
}
