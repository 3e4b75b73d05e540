import type { Selection } from './common/filter/tree.js';
import type { Layer } from './common/layer.js';
import type { TileAddress } from './common/mercator.js';
import type { Encoding, Tile } from './common/tile.js';
import { cutTile } from './cut/cut.js';
import { pack } from './pack.js';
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
