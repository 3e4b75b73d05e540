import { parentPort, workerData } from 'node:worker_threads';
import { pack } from '../../dist/workers/pack.js';
import type { TileAddress } from '../../workers/common/mercator.js';
import type { Encoding } from '../../workers/common/tile.js';
import { DATA_SETS, featuresOf, type DataSetName } from '../data-sets/index.js';
import type { OpenCutter } from './cutter.js';

export interface TileTask {
  address: TileAddress;
  encoding: Encoding;
  isWarmUp: boolean;
}

export type PackedTile = ReturnType<typeof pack>;

const { baseline, setName }: { baseline: string; setName: DataSetName } = workerData;
const { default: open }: { default: OpenCutter } = await import(`./${baseline}.js`);
const set = DATA_SETS[setName];
const cutter = await open(set, await featuresOf(set));
const warmUpCutter = cutter.twin?.() ?? cutter;
parentPort?.postMessage('ready');

/** Hashes and compresses with the product's own function, so that part of the work is equal. */
export default async function cutAndPack({
  address,
  encoding,
  isWarmUp,
}: TileTask): Promise<PackedTile> {
  return pack(await (isWarmUp ? warmUpCutter : cutter).cut(address), encoding);
}
