import { UserError } from './common/errors.js';
import type { Selection } from './common/filter/tree.js';
import type { Layer } from './common/layer.js';
import type { TileAddress } from './common/mercator.js';
import type { Encoding, Tile } from './common/tile.js';
import { cutTile } from './cut/cut.js';
import { pack, unpack } from './pack.js';
import type { TaskContext } from './threads/runner.js';

export interface TileTask {
  layer: Layer;
  address: TileAddress;
  selection?: Selection;
  encoding: Encoding;
}

/** Makes a tile as it is sent: cut, hashed and compressed. */
export function makeTile(task: TileTask, context: TaskContext): Tile {
  const start = performance.now();
  const { bytes, thinned } = cutTile(task.layer, task.address, task.selection);
  const { body, encoding, hash } = pack(bytes, task.encoding);
  context.transfer(body.buffer);
  return { body, encoding, hash, thinned, workMs: performance.now() - start };
}

/** Hashes and compresses bytes that were made elsewhere, such as in a database. */
export function packBytes(
  { bytes, encoding }: { bytes: Uint8Array; encoding: Encoding },
  context: TaskContext,
): Pick<Tile, 'body' | 'encoding' | 'hash'> {
  const packed = pack(bytes, encoding);
  context.transfer(packed.body.buffer);
  return packed;
}

/** A vector tile is a list of layers, so tiles are joined by putting their bytes in a row. */
export function joinTiles(
  { tiles, encoding }: { tiles: Tile[]; encoding: Encoding },
  context: TaskContext,
): Tile {
  const start = performance.now();
  const packed = packBytes({ bytes: Buffer.concat(tiles.map(unpackMember)), encoding }, context);
  const thinned = tiles.some((tile) => tile.thinned);
  return { ...packed, thinned, workMs: performance.now() - start };
}

function unpackMember({ body, encoding }: Tile): Uint8Array {
  try {
    return unpack(body, encoding);
  } catch {
    throw new UserError('one of the tiles to join is damaged, or too large', 'unavailable');
  }
}
