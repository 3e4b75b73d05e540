import type { Box } from '../common/mercator.js';
import { emptyBox, Polyline } from './polyline.js';

const X = 0;
const Y = 1;
const KEEP_ABOVE = 1;
const KEEP_BELOW = -1;

const spare = new Polyline();
const reach = emptyBox();

/**
 * Clips a ring in place (Sutherland-Hodgman). Where it leaves the box and comes back, the result
 * runs along the border, so it may touch itself there; every point keeps its winding number.
 */
export function clipRing(ring: Polyline, box: Box): void {
  ring.measure(reach);
  if (reach.minX < box.minX) clipSide(ring, X, box.minX, KEEP_ABOVE);
  if (reach.maxX > box.maxX) clipSide(ring, X, box.maxX, KEEP_BELOW);
  if (reach.minY < box.minY) clipSide(ring, Y, box.minY, KEEP_ABOVE);
  if (reach.maxY > box.maxY) clipSide(ring, Y, box.maxY, KEEP_BELOW);
}

function clipSide(ring: Polyline, axis: number, limit: number, keep: number): void {
  const { coordinates: from, end } = ring;
  if (end === 0) return;
  const to = spare.reset(end);
  const other = 1 - axis;
  let at = 0;
  let previous = end - 2;
  let wasInside = (from[previous + axis] - limit) * keep >= 0;
  for (let i = 0; i < end; previous = i, i += 2) {
    const isInside = (from[i + axis] - limit) * keep >= 0;
    if (isInside !== wasInside) {
      // Measured from the inner end, so that neighbours who share the edge get the same point.
      const inner = isInside ? i : previous;
      const outer = isInside ? previous : i;
      const share = (limit - from[inner + axis]) / (from[outer + axis] - from[inner + axis]);
      to[at + axis] = limit;
      to[at + other] = from[inner + other] + (from[outer + other] - from[inner + other]) * share;
      at += 2;
    }
    if (isInside) {
      to[at++] = from[i];
      to[at++] = from[i + 1];
    }
    wasInside = isInside;
  }
  spare.coordinates = from;
  ring.coordinates = to;
  ring.end = at;
}

/** Hands each stretch of a line that lies in the box to `take` (Liang-Barsky). */
export function clipLine(line: Polyline, box: Box, take: (stretch: Polyline) => void): void {
  const { coordinates: from, end } = line;
  const { minX, minY, maxX, maxY } = box;
  const to = spare.reset(end / 2);
  for (let i = 2; i < end; i += 2) {
    const x = from[i - 2];
    const y = from[i - 1];
    const dx = from[i] - x;
    const dy = from[i + 1] - y;
    const enter = Math.max(0, entryShare(x, dx, minX, maxX), entryShare(y, dy, minY, maxY));
    const leave = Math.min(1, exitShare(x, dx, minX, maxX), exitShare(y, dy, minY, maxY));
    if (enter <= leave) {
      if (spare.end === 0) {
        to[spare.end++] = x + dx * enter;
        to[spare.end++] = y + dy * enter;
      }
      to[spare.end++] = x + dx * leave;
      to[spare.end++] = y + dy * leave;
    }
    if (spare.end > 0 && (leave < 1 || enter > leave || i + 2 === end)) {
      take(spare);
      spare.end = 0;
    }
  }
}

/** How far along a segment it comes between two bounds of one axis. */
function entryShare(start: number, delta: number, min: number, max: number): number {
  if (delta === 0) return start < min || start > max ? Infinity : 0;
  return ((delta > 0 ? min : max) - start) / delta;
}

function exitShare(start: number, delta: number, min: number, max: number): number {
  return delta === 0 ? 1 : ((delta > 0 ? max : min) - start) / delta;
}
