/** What reading and writing share of the PMTiles specification, version 3. */
import { TileType } from 'pmtiles';
import { MVT_TYPE } from '../../common/tile.js';

export const MAGIC = 'PMTiles';
export const SPEC_VERSION = 3;
export const HEADER_BYTES = 127;
/** The header and the root directory must lie within this many bytes (section 2). */
export const OPENING_BYTES = 16_384;

export const CONTENT_TYPES = new Map([
  [TileType.Mvt, MVT_TYPE],
  [TileType.Png, 'image/png'],
  [TileType.Jpeg, 'image/jpeg'],
  [TileType.Webp, 'image/webp'],
  [TileType.Avif, 'image/avif'],
]);

/** Tiles are numbered zoom after zoom, and within a zoom along a Hilbert curve (section 4.1). */
export function firstTileId(zoom: number): number {
  return (4 ** zoom - 1) / 3;
}
