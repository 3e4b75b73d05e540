import type { Polyline } from '../geometry/polyline.js';
import type { Paths } from './paths.js';

// Each function rounds a polyline to whole tile units, and keeps it if enough of it is left.

export function addPoint(x: number, y: number, paths: Paths): void {
  const at = paths.begin(1);
  paths.coordinates[at] = Math.floor(x + 0.5);
  paths.coordinates[at + 1] = Math.floor(y + 0.5);
  paths.commit(at + 2);
}

export function addLine(line: Polyline, paths: Paths): void {
  const start = paths.begin(line.end >> 1);
  const end = round(line, paths.coordinates, start);
  if (end - start >= 4) paths.commit(end);
}

/** Returns whether the ring was kept. */
export function addRing(ring: Polyline, isHole: boolean, paths: Paths): boolean {
  const start = paths.begin(ring.end >> 1);
  const { coordinates } = paths;
  let end = round(ring, coordinates, start);
  if (end - start > 2 && isSamePoint(coordinates, start, end - 2)) end -= 2;
  if (end - start < 6) return false;
  paths.commit(end, isHole);
  return true;
}

export function addRectangle(
  left: number,
  top: number,
  right: number,
  bottom: number,
  paths: Paths,
): void {
  const at = paths.begin(4);
  const { coordinates } = paths;
  coordinates[at] = coordinates[at + 6] = left;
  coordinates[at + 1] = coordinates[at + 3] = top;
  coordinates[at + 2] = coordinates[at + 4] = right;
  coordinates[at + 5] = coordinates[at + 7] = bottom;
  paths.commit(at + 8);
}

/** A line from corner to corner. */
export function addDiagonal(
  left: number,
  top: number,
  right: number,
  bottom: number,
  paths: Paths,
): void {
  const at = paths.begin(2);
  const { coordinates } = paths;
  coordinates[at] = left;
  coordinates[at + 1] = top;
  coordinates[at + 2] = right;
  coordinates[at + 3] = bottom;
  paths.commit(at + 4);
}

/** MVT 2.1, 4.3.3.2 forbids a step of no length, so a point that repeats is dropped. */
function round({ coordinates: from, end }: Polyline, to: Int32Array, at: number): number {
  let lastX = 0;
  let lastY = 0;
  for (let i = 0; i < end; i += 2) {
    const x = Math.floor(from[i] + 0.5) | 0;
    const y = Math.floor(from[i + 1] + 0.5) | 0;
    if (x === lastX && y === lastY && i > 0) continue;
    to[at++] = lastX = x;
    to[at++] = lastY = y;
  }
  return at;
}

function isSamePoint(ring: Int32Array, a: number, b: number): boolean {
  return ring[a] === ring[b] && ring[a + 1] === ring[b + 1];
}
