import type { Feature } from 'geojson';
import { DEFAULT_TILE_SETTINGS } from '../../workers/common/layer.js';
import type { TileAddress } from '../../workers/common/mercator.js';
import type { DataSet } from '../data-sets/index.js';

/** Every contender cuts with the product's defaults. */
export const { extent, buffer, tolerance } = DEFAULT_TILE_SETTINGS;

export const NO_TILE = new Uint8Array();

export interface Cutter {
  /** An uncompressed tile that the caller may keep. */
  cut(address: TileAddress): Uint8Array | Promise<Uint8Array>;
  /** A twin to warm up on, if this cutter keeps the tiles that it makes on the way to others. */
  twin?(): Cutter;
  close?(): Promise<void>;
}

export type OpenCutter = (set: DataSet, features: Feature[]) => Cutter | Promise<Cutter>;
