import type { Paths } from '../paths.js';
import { side } from './exact.js';

/** Up to here, trying every pair of segments is quicker than building an index. */
const FEW_POINTS = 40;

/** Whether a tidy ring is seen, without an index, not to touch itself. False means "not sure". */
export function isPlainlySimple({ coordinates, starts }: Paths, ring: number): boolean {
  const start = starts[ring];
  const end = starts[ring + 1];
  if (end - start === 6) return true;
  return end - start <= FEW_POINTS * 2 && hasNoContact(coordinates, start, end);
}

function hasNoContact(xy: Int32Array, start: number, end: number): boolean {
  let ax = xy[end - 2];
  let ay = xy[end - 1];
  // The first segment is the closing one, whose neighbours lie at both ends of the ring.
  for (let b = start, stop = end - 2; b < end - 4; b += 2, stop = end) {
    const bx = xy[b];
    const by = xy[b + 1];
    let sideOfC = side(ax, ay, bx, by, xy[b + 2], xy[b + 3]);
    for (let d = b + 4; d < stop; d += 2) {
      const sideOfD = side(ax, ay, bx, by, xy[d], xy[d + 1]);
      if (
        sideOfC * sideOfD <= 0 &&
        reaches(xy[d - 2], xy[d - 1], xy[d], xy[d + 1], ax, ay, bx, by)
      ) {
        return false;
      }
      sideOfC = sideOfD;
    }
    ax = bx;
    ay = by;
  }
  return true;
}

/** Whether a segment cd that meets the line through a and b does so between them. */
function reaches(
  cx: number,
  cy: number,
  dx: number,
  dy: number,
  ax: number,
  ay: number,
  bx: number,
  by: number,
): boolean {
  const sideOfA = side(cx, cy, dx, dy, ax, ay);
  const sideOfB = side(cx, cy, dx, dy, bx, by);
  if (sideOfA !== 0 || sideOfB !== 0) return sideOfA * sideOfB <= 0;
  return overlaps(ax, bx, cx, dx) && overlaps(ay, by, cy, dy);
}

function overlaps(a: number, b: number, c: number, d: number): boolean {
  return Math.max(a, b) >= Math.min(c, d) && Math.max(c, d) >= Math.min(a, b);
}

/** Winds a simple ring as MVT 2.1 (4.3.4.4) demands: a shell has a positive area. */
export function rewind({ coordinates: xy, starts, isHole }: Paths, ring: number): void {
  const start = starts[ring];
  const end = starts[ring + 1];
  let area = xy[end - 2] * xy[start + 1] - xy[start] * xy[end - 1];
  for (let at = start + 2; at < end; at += 2) area += xy[at - 2] * xy[at + 1] - xy[at] * xy[at - 1];
  if (area < 0 === (isHole[ring] === 1)) return;
  for (let low = start + 2, high = end - 2; low < high; low += 2, high -= 2) {
    const x = xy[low];
    const y = xy[low + 1];
    xy[low] = xy[high];
    xy[low + 1] = xy[high + 1];
    xy[high] = x;
    xy[high + 1] = y;
  }
}
