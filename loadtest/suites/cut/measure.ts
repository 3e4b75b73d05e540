import type { TileAddress } from '../../../workers/common/mercator.js';
import type { Cutter, OpenCutter } from '../../baselines/cutter.js';
import { featuresOf, type DataSet } from '../../data-sets/index.js';
import { profile } from '../../harness/profile.js';
import type { TileLists } from '../../harness/tile-lists.js';
import type { Contents } from './contents.js';

const CONTENDERS = {
  tilewright: () => import('./tilewright.js'),
  'geojson-vt': () => import('../../baselines/geojson-vt.js'),
  postgis: () => import('../../baselines/postgis.js'),
  'per-tile': () => import('../../baselines/per-tile.js'),
} satisfies Record<string, () => Promise<{ default: OpenCutter }>>;

export type Contender = keyof typeof CONTENDERS;
export const CONTENDER_NAMES = Object.keys(CONTENDERS) as Contender[];

const WARM_UP_MS = 2000;
const PROFILE_MS = 3000;

export interface Trial extends TileLists {
  contender: Contender;
  set: DataSet;
  /** A contender that takes longer stops early, having cut a sample of the list. */
  limitMs: number;
  cpuProf: boolean;
}

export interface Measurement {
  /** For each tile that was cut, in the order of the list. */
  timesMs: number[];
  contents: Contents[];
  /** Of this process, all threads; steadier than the clock on a busy machine. */
  cpuMs: number;
}

/** Times one contender on one data set. It runs in a process of its own. */
export default async function measure(trial: Trial): Promise<Measurement> {
  const { contender, set, measured, warmUp, limitMs } = trial;
  const cutter = await open(contender, set);
  const warmUpCutter = cutter.twin?.() ?? cutter;
  // Before the warm-up and not after, since a full collection can discard compiled code.
  gc?.();
  await cutRepeatedly(warmUpCutter, warmUp, WARM_UP_MS);

  const cpuBefore = process.cpuUsage();
  const { tiles, timesMs } = await cutOnce(cutter, measured, limitMs);
  const { user, system } = process.cpuUsage(cpuBefore);

  if (trial.cpuProf) {
    const file = `${contender}-${set.name}.cpuprofile`;
    await profile(file, () => cutRepeatedly(cutter, measured, PROFILE_MS));
  }
  await cutter.close?.();
  const { contentsOf } = await import('./contents.js');
  return { timesMs, contents: tiles.map(contentsOf), cpuMs: (user + system) / 1000 };
}

async function open(contender: Contender, set: DataSet): Promise<Cutter> {
  const { default: openCutter } = await CONTENDERS[contender]();
  return openCutter(set, await featuresOf(set));
}

async function cutOnce(
  cutter: Cutter,
  addresses: TileAddress[],
  limitMs: number,
): Promise<{ tiles: Uint8Array[]; timesMs: number[] }> {
  const tiles: Uint8Array[] = [];
  const timesMs: number[] = [];
  const end = performance.now() + limitMs;
  for (const address of addresses) {
    const start = performance.now();
    const tile = cutter.cut(address);
    tiles.push(tile instanceof Promise ? await tile : tile);
    timesMs.push(performance.now() - start);
    if (start > end) break;
  }
  return { tiles, timesMs };
}

async function cutRepeatedly(cutter: Cutter, addresses: TileAddress[], ms: number): Promise<void> {
  const end = performance.now() + ms;
  while (performance.now() < end) await cutOnce(cutter, addresses, end - performance.now());
}
