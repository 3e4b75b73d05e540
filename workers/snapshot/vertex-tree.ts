import { VERTEX } from './layout.js';

/**
 * Spirals and zigzags make Douglas-Peucker split off a few vertices at a time, which is quadratic.
 * After this many lopsided splits on one path, the tree splits near the middle instead.
 */
const MAX_LOPSIDED_SPLITS = 16;
const LOPSIDED_SHARE = 1 / 16;
/** Storing a distance as a float must not make it smaller. */
const ROUND_UP = 1 + 2 ** -22;
/** A ring keeps the top two levels of its tree at any tolerance, so that it keeps an area. */
const RING_DEPTH = 2;

/** With the guard above, a path splits off at least 1/16 of its vertices at nearly every step. */
export const MAX_TREE_DEPTH = 512;

const enum FRAME {
  first = 0,
  last = 1,
  node = 2,
  depth = 3,
  lopsided = 4,
  stride = 5,
}
const stack = new Int32Array(MAX_TREE_DEPTH * FRAME.stride);
/** The second result of `farthest`, kept where V8 need not box it. */
const farthestSquare = new Float64Array(1);

/**
 * Writes the Douglas-Peucker tree of the points strictly between point 0 and point `lastPoint` as
 * VERTEX records from `firstNode` on. `distances` is `vertices` seen as floats.
 */
export function writeVertexTree(
  points: Float64Array,
  lastPoint: number,
  isRing: boolean,
  vertices: Int32Array,
  distances: Float32Array,
  firstNode: number,
): void {
  let top = push(0, 0, lastPoint, firstNode, 0, 0);
  while (top > 0) {
    top -= FRAME.stride;
    const first = stack[top + FRAME.first];
    const last = stack[top + FRAME.last];
    const node = stack[top + FRAME.node];
    const depth = stack[top + FRAME.depth];
    let lopsided = stack[top + FRAME.lopsided];

    let split = farthest(points, first, last, first + 1, last);
    const distance = Math.sqrt(farthestSquare[0]) * ROUND_UP;
    const span = last - first;
    if (Math.min(split - first, last - split) < span * LOPSIDED_SHARE) {
      // On a straight run any split is as good as another.
      if (distance === 0 || ++lopsided > MAX_LOPSIDED_SPLITS) {
        split = farthest(points, first, last, first + (span >> 2), last - (span >> 2));
      }
    }

    const record = node * VERTEX.stride;
    const leftSize = split - first - 1;
    vertices[record + VERTEX.x] = points[2 * split];
    vertices[record + VERTEX.y] = points[2 * split + 1];
    vertices[record + VERTEX.leftSize] = leftSize;
    distances[record + VERTEX.distance] = isRing && depth < RING_DEPTH ? Infinity : distance;
    top = push(top, split, last, node + 1 + leftSize, depth + 1, lopsided);
    top = push(top, first, split, node + 1, depth + 1, lopsided);
  }
}

function push(
  top: number,
  first: number,
  last: number,
  node: number,
  depth: number,
  lopsided: number,
): number {
  if (last - first < 2) return top;
  stack[top + FRAME.first] = first;
  stack[top + FRAME.last] = last;
  stack[top + FRAME.node] = node;
  stack[top + FRAME.depth] = depth;
  stack[top + FRAME.lopsided] = lopsided;
  return top + FRAME.stride;
}

/** Of points `from` up to `to`, the one farthest from the segment between `first` and `last`. */
function farthest(
  points: Float64Array,
  first: number,
  last: number,
  from: number,
  to: number,
): number {
  const startX = points[2 * first];
  const startY = points[2 * first + 1];
  const dx = points[2 * last] - startX;
  const dy = points[2 * last + 1] - startY;
  const inverseSquare = dx === 0 && dy === 0 ? 0 : 1 / (dx * dx + dy * dy);
  let best = from;
  let bestSquare = -1;
  for (let i = from; i < to; i++) {
    const x = points[2 * i] - startX;
    const y = points[2 * i + 1] - startY;
    let share = (x * dx + y * dy) * inverseSquare;
    if (share < 0) share = 0;
    else if (share > 1) share = 1;
    const offX = x - dx * share;
    const offY = y - dy * share;
    const square = offX * offX + offY * offY;
    if (square > bestSquare) {
      bestSquare = square;
      best = i;
    }
  }
  farthestSquare[0] = bestSquare;
  return best;
}
