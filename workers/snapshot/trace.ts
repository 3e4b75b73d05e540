import { withRoom } from '../common/grow.js';
import { type Box, WORLD_MAX } from '../common/mercator.js';
import type { Polyline } from '../geometry/polyline.js';
import { LINE, PART, VERTEX } from './layout.js';
import { MAX_TREE_DEPTH } from './vertex-tree.js';
import type { SnapshotView } from './view.js';

/** The part of the world that is looked at, and how its coordinates map to the caller's. */
export class Window implements Box {
  constructor(
    readonly minX: number,
    readonly minY: number,
    readonly maxX: number,
    readonly maxY: number,
    readonly originX: number,
    readonly originY: number,
    readonly scale: number,
  ) {}
}

export const EVERYWHERE = new Window(-Infinity, -Infinity, Infinity, Infinity, 0, 0, 1);
/** A tolerance that keeps even the vertices that lie on a straight line. */
export const EVERY_VERTEX = -1;

const enum FRAME {
  node = 0,
  size = 1,
  endX = 2,
  endY = 3,
  stride = 4,
}
const stack = new Int32Array(MAX_TREE_DEPTH * FRAME.stride);

/**
 * Fills `into` with a part, simplified to `tolerance` (in world units). The walk of its tree also
 * stops where a subtree cannot reach the window, so a part costs what is seen of it. `isInside`
 * promises that the whole part is in the window. A ring does not repeat its first point.
 */
export function trace(
  view: SnapshotView,
  part: number,
  window: Window,
  tolerance: number,
  isInside: boolean,
  into: Polyline,
): void {
  const { parts, vertices } = view.sections;
  const distances = view.vertexFloats;
  const { originX, originY, scale, minX, minY, maxX, maxY } = window;
  const isLine = parts[part * PART.stride + PART.kind] === LINE;
  const first = parts[part * PART.stride + PART.firstVertex];
  const last = isLine ? first + 1 : first;

  let x = vertices[first * VERTEX.stride + VERTEX.x];
  let y = vertices[first * VERTEX.stride + VERTEX.y];
  let endX = vertices[last * VERTEX.stride + VERTEX.x];
  let endY = vertices[last * VERTEX.stride + VERTEX.y];
  let node = last + 1;
  let size = parts[(part + 1) * PART.stride + PART.firstVertex] - node;
  let { coordinates } = into;
  let at = 0;
  let top = 0;

  for (;;) {
    if (at + 4 > coordinates.length) coordinates = into.coordinates = withRoom(coordinates, at + 4);
    coordinates[at++] = (exact(x) - originX) * scale;
    coordinates[at++] = (exact(y) - originY) * scale;

    // Go left for as long as the segment from (x, y) must be split.
    while (size > 0) {
      const record = node * VERTEX.stride;
      const distance = distances[record + VERTEX.distance];
      if (distance <= tolerance) break;
      if (!isInside) {
        if (x + distance < minX && endX + distance < minX) break;
        if (x - distance > maxX && endX - distance > maxX) break;
        if (y + distance < minY && endY + distance < minY) break;
        if (y - distance > maxY && endY - distance > maxY) break;
      }
      const leftSize = vertices[record + VERTEX.leftSize];
      stack[top + FRAME.node] = node + 1 + leftSize;
      stack[top + FRAME.size] = size - 1 - leftSize;
      stack[top + FRAME.endX] = endX;
      stack[top + FRAME.endY] = endY;
      top += FRAME.stride;
      endX = vertices[record + VERTEX.x];
      endY = vertices[record + VERTEX.y];
      node++;
      size = leftSize;
    }
    if (top === 0) break;

    top -= FRAME.stride;
    x = endX;
    y = endY;
    node = stack[top + FRAME.node];
    size = stack[top + FRAME.size];
    endX = stack[top + FRAME.endX];
    endY = stack[top + FRAME.endY];
  }

  if (isLine) {
    coordinates[at++] = (exact(endX) - originX) * scale;
    coordinates[at++] = (exact(endY) - originY) * scale;
  }
  into.end = at;
}

/** The world's far edge is one more than 32 bits can hold, and shapes must reach it. */
function exact(coordinate: number): number {
  return coordinate === WORLD_MAX ? WORLD_MAX + 1 : coordinate;
}

/** At least half of a line's or a ring's diameter, from the top of its tree. */
export function spanOf({ sections, vertexFloats }: SnapshotView, part: number): number {
  const { parts, vertices } = sections;
  const first = parts[part * PART.stride + PART.firstVertex] * VERTEX.stride;
  const end = parts[(part + 1) * PART.stride + PART.firstVertex] * VERTEX.stride;
  const second = Math.min(first + VERTEX.stride, end - VERTEX.stride);
  const dx = vertices[second + VERTEX.x] - vertices[first + VERTEX.x];
  const dy = vertices[second + VERTEX.y] - vertices[first + VERTEX.y];
  const root = second + VERTEX.stride;
  const hasBend = parts[part * PART.stride + PART.kind] === LINE && root < end;
  return Math.max(Math.sqrt(dx * dx + dy * dy), hasBend ? vertexFloats[root + VERTEX.distance] : 0);
}
