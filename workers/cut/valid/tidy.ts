import type { Paths } from '../paths.js';
import { side } from './exact.js';

/**
 * Removes, in place, each point that is in line with its neighbours, and each ring that this leaves
 * flat. That takes away spikes and much of what clipping leaves along the border, changes no
 * covered area, and ensures that a segment meets the next one only at their common point.
 */
export function tidyRings(rings: Paths): void {
  const { coordinates, starts, isHole, count } = rings;
  let start = 0;
  let hasShell = false;
  rings.count = 0;
  for (let ring = 0; ring < count; ring++) {
    const end = starts[ring + 1];
    const target = starts[rings.count];
    const keptEnd = copyCorners(coordinates, start, end, target);
    const isKept = keptEnd - target >= 6;
    if (!isHole[ring]) hasShell = isKept;
    if (isKept && hasShell) {
      isHole[rings.count] = isHole[ring];
      starts[++rings.count] = keptEnd;
    }
    start = end;
  }
}

/** Copies a ring's corners down to `target` and returns where they end. */
export function copyCorners(xy: Int32Array, start: number, end: number, target: number): number {
  let top = target;
  for (let at = start; at < end; at += 2) {
    const x = xy[at];
    const y = xy[at + 1];
    while (
      top - target >= 4 &&
      side(xy[top - 4], xy[top - 3], xy[top - 2], xy[top - 1], x, y) === 0
    ) {
      top -= 2;
    }
    xy[top++] = x;
    xy[top++] = y;
  }

  // The same again where the ring closes.
  let first = target;
  while (top - first >= 6) {
    if (isInLine(xy, top - 4, top - 2, first)) top -= 2;
    else if (isInLine(xy, top - 2, first, first + 2)) first += 2;
    else break;
  }
  if (first > target) xy.copyWithin(target, first, top);
  return top - (first - target);
}

function isInLine(xy: Int32Array, a: number, b: number, c: number): boolean {
  return side(xy[a], xy[a + 1], xy[b], xy[b + 1], xy[c], xy[c + 1]) === 0;
}
