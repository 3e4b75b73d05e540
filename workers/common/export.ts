import type { TileAddress } from './mercator.js';

/** Tile ids of PMTiles are exact as doubles up to this zoom. */
export const MAX_EXPORT_ZOOM = 26;

/** A square of the quadtree, and where the Hilbert curve of its level passes it. */
export interface Square extends TileAddress {
  index: number;
  /** How the curve is turned and mirrored within it. */
  turn: number;
}

export const WORLD_SQUARE: Readonly<Square> = { z: 0, x: 0, y: 0, index: 0, turn: 0 };

/** The tiles of `zoom` in a square. */
export interface Block {
  zoom: number;
  square: Square;
}

/** A run is a square of `side` by `side` equal tiles, most often one. `index` is along the curve. */
export const enum RUN {
  index = 0,
  x = 1,
  y = 2,
  side = 3,
  content = 4,
  stride = 5,
}

/** Tiles of one zoom in Hilbert order, as they are to be stored. */
export interface TileBatch {
  zoom: number;
  runs: Float64Array<ArrayBuffer>;
  /** The distinct contents, one after another, with the hash and the end of each. */
  bytes: Uint8Array<ArrayBuffer>;
  hashes: string[];
  ends: number[];
  tiles: number;
  thinned: number;
  /** The most bytes that a layer takes in a tile, before compression. */
  largestLayer: number;
}
