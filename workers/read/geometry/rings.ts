import type { Position } from 'geojson';

/** Positive for a ring that runs anticlockwise with y pointing up. It need not be closed. */
export function signedArea(ring: Position[]): number {
  let sum = 0;
  for (let i = 2; i < ring.length; i++) {
    const origin = ring[0];
    const from = ring[i - 1];
    const to = ring[i];
    sum +=
      (from[0] - origin[0]) * (to[1] - origin[1]) - (to[0] - origin[0]) * (from[1] - origin[1]);
  }
  return sum / 2;
}

/** By the even-odd rule. */
export function ringContains(ring: Position[], x: number, y: number): boolean {
  let inside = false;
  for (let i = 0, from = ring[ring.length - 1]; i < ring.length; from = ring[i++]) {
    const to = ring[i];
    if (from[1] > y === to[1] > y) continue;
    if (x < from[0] + ((y - from[1]) * (to[0] - from[0])) / (to[1] - from[1])) inside = !inside;
  }
  return inside;
}
