import type { Point, Polygon, Ring } from './geos.js';

/** Positive for a shell and negative for a hole, by MVT 2.1, 4.3.4.4. */
export function signedArea(ring: Ring): number {
  let sum = 0;
  ring.forEach(([x, y], index) => {
    const [nextX, nextY] = ring[(index + 1) % ring.length];
    sum += x * nextY - nextX * y;
  });
  return sum / 2;
}

export function areaOf(polygons: Polygon[]): number {
  return polygons.flat().reduce((sum, ring) => sum + signedArea(ring), 0);
}

/** Groups rings by their winding, as a map does. */
export function groupRings(rings: Ring[]): Polygon[] {
  const polygons: Polygon[] = [];
  for (const ring of rings) {
    if (signedArea(ring) > 0 || polygons.length === 0) polygons.push([ring]);
    else polygons[polygons.length - 1].push(ring);
  }
  return polygons;
}

function windsAround(ring: Ring, [x, y]: Point): boolean {
  let winding = 0;
  let [fromX, fromY] = ring[ring.length - 1];
  for (const [toX, toY] of ring) {
    if (fromY <= y !== toY <= y && fromX + ((y - fromY) * (toX - fromX)) / (toY - fromY) > x) {
      winding += toY > fromY ? 1 : -1;
    }
    fromX = toX;
    fromY = toY;
  }
  return winding !== 0;
}

/** Whether some shell winds around the point while none of that shell's holes does. */
export function contains(polygons: Polygon[], point: Point): boolean {
  return polygons.some(
    ([shell, ...holes]) =>
      windsAround(shell, point) && !holes.some((hole) => windsAround(hole, point)),
  );
}

/** The distance from a point to the nearest of some paths. A path may be a single point. */
export function distanceTo(paths: Point[][], [x, y]: Point): number {
  let least = Infinity;
  for (const path of paths) {
    let [fromX, fromY] = path[0];
    for (const [toX, toY] of path) {
      const dx = toX - fromX;
      const dy = toY - fromY;
      const along = ((x - fromX) * dx + (y - fromY) * dy) / (dx * dx + dy * dy || 1);
      const share = Math.max(0, Math.min(1, along));
      least = Math.min(least, (fromX + share * dx - x) ** 2 + (fromY + share * dy - y) ** 2);
      fromX = toX;
      fromY = toY;
    }
  }
  return Math.sqrt(least);
}
