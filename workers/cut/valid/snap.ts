import { withRoom } from '../../common/grow.js';
import { spend } from './effort.js';
import { meetsPixel, side } from './exact.js';
import type { Nodes } from './nodes.js';
import { MAX_X, MAX_Y, MIN_X, MIN_Y, type Segments } from './segments.js';

let isBent = new Uint8Array(0);

/**
 * Snap rounding, confined to the places at fault. Every segment that meets a hot pixel is routed
 * through its centre. A segment that is bent this way could sweep over a point beside it, so the
 * points whose pixels it meets turn hot as well. When no more do, no two segments cross, none has
 * moved by as much as a unit, and all the others are as they were.
 */
export function snapToHotPixels(segments: Segments, nodes: Nodes): void {
  if (nodes.hotCount === 0) return;
  isBent = withRoom(isBent, segments.count).fill(0, 0, segments.count);
  for (let turn = 0; turn < nodes.hotCount; turn++) drawIn(segments, nodes, nodes.hot[turn]);
}

function drawIn(segments: Segments, nodes: Nodes, node: number): void {
  const { bandStarts, entries, boxes, next } = segments;
  const xy = segments.rings.coordinates;
  const x = nodes.coordinates[node * 2];
  const y = nodes.coordinates[node * 2 + 1];
  const band = segments.bandOf(y);
  const lastX = segments.columnEnd(x);
  const end = bandStarts[band + 1];
  let at = bandStarts[band];
  for (; at < end && boxes[entries[at] * 4 + MIN_X] <= lastX; at++) {
    const segment = entries[at];
    if (!segments.boxHolds(segment, x, y)) continue;
    const ax = xy[segment * 2];
    const ay = xy[segment * 2 + 1];
    const bx = xy[next[segment] * 2];
    const by = xy[next[segment] * 2 + 1];
    const offset = side(ax, ay, bx, by, x, y);
    if (!meetsPixel(bx - ax, by - ay, offset)) continue;
    nodes.pin(segment, node);
    if (offset !== 0 && !isBent[segment]) {
      isBent[segment] = 1;
      heatPointsAlong(segments, nodes, segment);
    }
  }
  spend(at - bandStarts[band]);
}

function heatPointsAlong(segments: Segments, nodes: Nodes, segment: number): void {
  const { bandStarts, entries, boxes, next } = segments;
  const xy = segments.rings.coordinates;
  const ax = xy[segment * 2];
  const ay = xy[segment * 2 + 1];
  const bx = xy[next[segment] * 2];
  const by = xy[next[segment] * 2 + 1];
  const lastX = segments.columnEnd(boxes[segment * 4 + MAX_X]);
  const lastBand = segments.bandOf(boxes[segment * 4 + MAX_Y]);
  for (let band = segments.bandOf(boxes[segment * 4 + MIN_Y]); band <= lastBand; band++) {
    const end = bandStarts[band + 1];
    let at = bandStarts[band];
    for (; at < end && boxes[entries[at] * 4 + MIN_X] <= lastX; at++) {
      const x = xy[entries[at] * 2];
      const y = xy[entries[at] * 2 + 1];
      if (!segments.boxHolds(segment, x, y)) continue;
      const isEnd = (x === ax && y === ay) || (x === bx && y === by);
      if (!isEnd && meetsPixel(bx - ax, by - ay, side(ax, ay, bx, by, x, y))) nodes.heat(x, y);
    }
    spend(at - bandStarts[band]);
  }
}
