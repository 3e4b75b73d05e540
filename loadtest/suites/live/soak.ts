import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatNumber, type Row } from '../../harness/report.js';
import { seededRandom } from '../../harness/random.js';
import { mean, percentile } from '../../harness/statistics.js';
import type { Bench } from '../../harness/suite.js';
import { tilePath, viewport } from '../../harness/tile-lists.js';
import { atRate } from '../../stress/client.js';
import { CITY, Fleet, LAYER, placeIn } from './fleet.js';
import { type LiveServer, withFleet } from './server.js';

const MOVES_PER_SECOND = 5000;
const BATCH = 50;
const MAPS = 200;
const ZOOMS = [14, 15, 16];
/** The browser module's default. */
const REFRESH_MS = 500;
const PERIODS = 10;

interface Period {
  writeMs: number[];
  tileMs: number[];
  residentMb: number[];
  diskMb: number[];
}

/** A city's vehicles move while maps follow them, and nothing may fail or grow. */
export default async function run({
  quick,
  report,
  seconds = quick ? 20 : 600,
}: Bench): Promise<void> {
  const fleet = new Fleet(quick ? 200_000 : 1_000_000);
  const vehicles = fleet.idsIn(CITY);
  report.note(
    `${formatNumber(MOVES_PER_SECOND)} moves a second among ${formatNumber(vehicles.length)} of ` +
      `${formatNumber(fleet.size)} points, in batches of ${BATCH}, with ${MAPS} maps following, for ${seconds} s.`,
  );

  const periods = Array.from({ length: PERIODS }, (): Period => ({
    writeMs: [],
    tileMs: [],
    residentMb: [],
    diskMb: [],
  }));
  const failures: unknown[] = [];
  await withFleet(fleet, async (server) => {
    const started = performance.now();
    const period = (): Period =>
      periods[
        Math.min(
          Math.floor(((performance.now() - started) * PERIODS) / (seconds * 1000)),
          PERIODS - 1,
        )
      ];
    const timed = async (kind: 'writeMs' | 'tileMs', work: Promise<unknown>): Promise<void> => {
      const sent = performance.now();
      await work.then(
        () => period()[kind].push(performance.now() - sent),
        (error: unknown) => failures.push(error),
      );
    };

    const stop = new AbortController();
    const random = seededRandom(3);
    const maps = Array.from({ length: MAPS }, (_, index) => {
      const paths = viewport(placeIn(CITY, random), ZOOMS[index % ZOOMS.length]).map((tile) =>
        tilePath(LAYER, tile),
      );
      return followAsMap(server, paths, stop.signal, (work) => timed('tileMs', work)).catch(
        (error: unknown) => failures.push(error),
      );
    });
    await Promise.all([
      atRate(MOVES_PER_SECOND / BATCH, seconds, () =>
        timed('writeMs', server.write(fleet.moves(BATCH, vehicles))),
      ),
      atRate(1, seconds, async () => {
        period().residentMb.push(server.process.residentBytes() / 1e6);
        period().diskMb.push((await server.diskBytes()) / 1e6);
      }),
    ]);
    stop.abort();
    await Promise.all(maps);
  });

  const periodSeconds = seconds / PERIODS;
  const rowOf = ({ writeMs, tileMs, residentMb, diskMb }: Period, index: number): Row => ({
    'until s': (index + 1) * periodSeconds,
    'moves/s': (writeMs.length * BATCH) / periodSeconds,
    'write p99 ms': percentile(writeMs, 99),
    'tiles/s': tileMs.length / periodSeconds,
    'tile p99 ms': percentile(tileMs, 99),
    'resident MB': mean(residentMb),
    'disk MB': mean(diskMb),
  });
  report.table('Over time', periods.map(rowOf));
  if (failures.length > 0) report.note(`The first failure: ${String(failures[0])}`);
  report.target({ measure: 'live soak: failed requests', value: failures.length, atMost: 0 });
  for (const [what, key] of [
    ['memory', 'residentMb'],
    ['disk', 'diskMb'],
  ] as const) {
    const over = (first: number, end: number): number =>
      mean(periods.slice(first, end).flatMap((period) => period[key]));
    report.target({
      measure: `live soak: ${what}, last 30% of the run against 20–50%`,
      value: over(7, 10) / over(2, 5),
      unit: '×',
      atMost: 1.1,
    });
  }
}

/** As the browser module does: after a change, revalidates the view, once the last refresh is done. */
async function followAsMap(
  server: LiveServer,
  paths: string[],
  stop: AbortSignal,
  timed: (work: Promise<unknown>) => Promise<void>,
): Promise<void> {
  let changes = 0;
  let failure: Error | undefined;
  const events = get(`${server.process.url}/_/events?sources=${LAYER}`, (response) => {
    response.on('data', (chunk: Buffer) => (changes += Number(chunk.includes('data:'))));
    response.on('close', () => (failure = new Error('The events ended')));
  }).on('error', (error) => (failure = error));

  const etags = new Map<string, string>();
  const revalidate = async (path: string): Promise<void> => {
    const headers = { 'accept-encoding': 'br', 'if-none-match': etags.get(path) ?? '""' };
    etags.set(path, (await server.send('GET', path, headers)).headers.etag ?? '""');
  };
  await sleep(Math.random() * REFRESH_MS);
  for (let seen = 0; !stop.aborted && !failure;) {
    const due = changes > seen ? paths : [];
    seen = changes;
    await Promise.all([sleep(REFRESH_MS), ...due.map((path) => timed(revalidate(path)))]);
  }
  events.destroy();
  if (failure) throw failure;
  if (changes === 0) throw new Error('A map was told of no change');
}
