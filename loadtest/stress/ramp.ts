import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { DATA_SETS, fileOf } from '../data-sets/index.js';
import { NODE_FLAGS } from '../harness/child.js';
import { seededRandom } from '../harness/random.js';
import type { Report, Row } from '../harness/report.js';
import { startNodeServer, withServer, type RunningServer } from '../harness/server.js';
import { median, percentile } from '../harness/statistics.js';
import { drawChart, type Panel, type Point } from './chart.js';
import { Client, isGood, type Answer } from './client.js';
import { heavyViewports, startUncachedServer, warmUp } from './heavy.js';
import { between, loopDelayP99Ms, readMetrics, watch, type Watched } from './watch.js';

const CHART = fileURLToPath(new URL('../../docs/images/ramp.svg', import.meta.url));
const INLINE_SERVER = fileURLToPath(new URL('../baselines/inline-server.ts', import.meta.url));
const NAMES = ['Tilewright', 'the same cut on the request thread'];
/** Users arrive over this share of the run, and then stay. */
const RAMP_SHARE = 2 / 3;

interface RampOptions {
  users: number;
  seconds: number;
  chart?: string;
}

interface Run extends Watched {
  tiles: Answer[];
}

export async function ramp(options: RampOptions, report: Report): Promise<void> {
  const [ours, loopDelay] = await withServer(startUncachedServer(), async (server) => {
    await warmUp(server.url);
    const before = await readMetrics(server.url);
    const run = await sendUsers(server, options);
    return [run, loopDelayP99Ms(before, await readMetrics(server.url))] as const;
  });
  const inline = startNodeServer([...NODE_FLAGS, INLINE_SERVER, await fileOf(DATA_SETS.streets)]);
  const theirs = await withServer(inline, async (server) => {
    await warmUp(server.url);
    return sendUsers(server, options);
  });

  const runs = [ours, theirs];
  const rows = runs.map((run, i) => rowOf(NAMES[i], run, options.seconds));
  report.table(`Ramp to ${options.users} users`, rows);
  const threads = ours.vitals.map((sample) => sample.threads);
  const failed = [...ours.tiles, ...ours.health].filter((answer) => !isGood(answer));
  const spread = Math.max(...threads) - Math.min(...threads);
  report.target({ measure: 'failed requests', value: failed.length, atMost: 0 });
  report.target({ measure: 'change in thread count', value: spread, atMost: 0 });
  report.target({ measure: '/health p99', value: p99(ours.health), unit: ' ms', atMost: 25 });
  report.target({ measure: 'event-loop delay p99', value: loopDelay, unit: ' ms', atMost: 20 });

  const { chart = CHART } = options;
  await mkdir(dirname(chart), { recursive: true });
  await writeFile(chart, chartOf(runs, options));
  report.note(`The chart is in ${chart}`);
}

/** Each user asks for a viewport, waits for all of it, looks for 1 to 3 seconds, and goes on. */
async function sendUsers(server: RunningServer, { users, seconds }: RampOptions): Promise<Run> {
  const nextViewport = await heavyViewports();
  const random = seededRandom(2);
  const { startedAt, watching } = await watch(server, seconds);
  const client = new Client(server.url, startedAt);

  async function beUser(index: number): Promise<void> {
    await sleep((index / users) * seconds * RAMP_SHARE * 1000);
    while (client.seconds < seconds) {
      await Promise.all(nextViewport().map((path) => client.get(path)));
      if (client.seconds < seconds) await sleep(1000 + random() * 2000);
    }
  }
  await Promise.all(Array.from({ length: users }, (_, index) => beUser(index)));
  client.close();
  return { tiles: client.answers, ...(await watching) };
}

const latencies = (answers: Answer[]): number[] => answers.map(({ ms }) => ms);
const p99 = (answers: Answer[]): number => percentile(latencies(answers), 99);

function rowOf(server: string, { tiles, health, vitals }: Run, seconds: number): Row {
  const atTop = between(tiles, seconds * RAMP_SHARE, seconds).filter(isGood);
  return {
    server,
    requests: tiles.length,
    failed: tiles.filter((answer) => !isGood(answer)).length,
    'tiles/s at the top': atTop.length / (seconds * (1 - RAMP_SHARE)),
    'tile p50 ms': median(latencies(tiles)),
    'tile p99 ms': p99(tiles),
    '/health p50 ms': median(latencies(health)),
    '/health p99 ms': p99(health),
    'most threads': Math.max(...vitals.map(({ threads }) => threads)),
  };
}

function chartOf(runs: Run[], { users, seconds }: RampOptions): string {
  // By the time of sending: a stalled server gives no answers to plot by the time of arrival.
  const eachSecond = (answers: Answer[], percent: number): Point[] => {
    // A refusal is quick, and would flatter the line.
    const sent = answers
      .filter(({ status }) => status !== 503)
      .map(({ at, ms }) => ({ at: at - ms / 1000, ms }));
    return Array.from({ length: Math.floor(seconds) }, (_, second): Point => {
      const values = between(sent, second, second + 1).map(({ ms }) => ms);
      return [second + 0.5, percentile(values, percent)];
    }).filter(([, value]) => value !== undefined);
  };
  const panels: Panel[] = [
    {
      title: 'Threads in the process',
      lines: runs.map(({ vitals }) => vitals.map(({ at, threads }) => [at, threads])),
    },
    {
      title: 'Tile latency in seconds, p95 of each second',
      lines: runs.map(({ tiles }) => eachSecond(tiles, 95).map(([at, ms]) => [at, ms / 1000])),
    },
    {
      title: '/health latency in ms, slowest of each second (logarithmic)',
      logarithmic: true,
      lines: runs.map(({ health }) => eachSecond(health, 100)),
    },
  ];
  const title = `Ramp to ${users} users on heavy, uncached tiles`;
  const mark = { at: seconds * RAMP_SHARE, label: `${users} users` };
  return drawChart({ title, names: NAMES, seconds, mark, panels });
}
