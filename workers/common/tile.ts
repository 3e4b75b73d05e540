export type Encoding = 'br' | 'gzip' | 'identity';

export const MVT_TYPE = 'application/vnd.mapbox-vector-tile';

/** A tile as it is sent. An empty vector tile has an empty body. */
export interface Tile {
  body: Uint8Array;
  encoding: Encoding;
  /** Of the tile's content, so it is the same on every replica and after a restart. */
  hash: string;
  thinned: boolean;
  /** Time spent making it, waiting excluded. */
  workMs: number;
}
