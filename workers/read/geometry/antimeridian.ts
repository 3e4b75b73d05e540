import type { Geometry, Position } from 'geojson';
import { signedArea } from './rings.js';

/** Degrees by which quantising or reprojecting may miss the edge of the world. */
const SLACK = 1e-6;

/**
 * Makes every edge take the short way across 180°, in place, by letting longitudes run past it.
 * This suits shapes that were drawn on a sphere or in a projection with no cut there.
 */
export function takeShortWay(geometry: Geometry | null): void {
  switch (geometry?.type) {
    case 'LineString':
      return void unwrap(geometry.coordinates);
    case 'MultiLineString':
      return geometry.coordinates.forEach(unwrap);
    case 'Polygon':
      return unwrapPolygon(geometry.coordinates);
    case 'MultiPolygon':
      return geometry.coordinates.forEach(unwrapPolygon);
    case 'GeometryCollection':
      return geometry.geometries.forEach(takeShortWay);
  }
}

/** Returns whether any edge jumped. */
function unwrap(path: Position[]): boolean {
  if (!path.some((to, i) => i > 0 && jumps(path[i - 1], to))) return false;
  // Neither what is not in degrees nor a box around the whole world has a short way.
  if (path.some(([x, y]) => Math.abs(x) > 181 || Math.abs(y) > 91)) return false;
  if (path.every(([x]) => Math.abs(x) > 180 - SLACK)) return false;
  let shift = 0;
  let previous = path[0];
  path.forEach((position, i) => {
    if (jumps(previous, position)) shift += position[0] < previous[0] ? 360 : -360;
    previous = position;
    path[i] = [position[0] + shift, position[1]];
  });
  return true;
}

/** An edge along a pole is the border of a flat map, and runs as it is drawn. */
function jumps(from: Position, to: Position): boolean {
  return Math.abs(to[0] - from[0]) > 180 && Math.abs(to[1] + from[1]) < 180 - SLACK;
}

function unwrapPolygon(rings: Position[][]): void {
  let jumped = false;
  let hasCap = false;
  rings.forEach((ring, i) => {
    const [first, last] = [ring.at(0), ring.at(-1)];
    if (!first || !last) return;
    if (jumps(last, first)) ring.push([...first]);
    if (!unwrap(ring)) return;
    jumped = true;
    if (Math.abs(ring[ring.length - 1][0] - ring[0][0]) < 180) return;
    rings[i] = closeOverPole(ring);
    hasCap = true;
  });
  if (!jumped) return;
  // Of two rings around a pole, either may come first.
  if (hasCap) rings.sort((a, b) => Math.abs(signedArea(b)) - Math.abs(signedArea(a)));
  const middle = middleOf(rings[0]);
  for (let i = 1; i < rings.length; i++) {
    const shift = 360 * Math.round((middle - middleOf(rings[i])) / 360);
    rings[i] = rings[i].map(([x, y]) => [x + shift, y]);
  }
}

function middleOf(ring: Position[]): number {
  const west = ring.reduce((least, [x]) => Math.min(least, x), Infinity);
  const east = ring.reduce((most, [x]) => Math.max(most, x), -Infinity);
  return (west + east) / 2;
}

/** Closes a ring that ends a full turn from its start, with a seam along 180° to the nearer pole. */
function closeOverPole(ring: Position[]): Position[] {
  if (ring[0][0] > ring[ring.length - 1][0]) ring.reverse();
  const pole = ring.reduce((sum, [, y]) => sum + y, 0) < 0 ? -90 : 90;
  // A seam from the crossing nearest to the pole meets no other part of the ring.
  let seam = { index: 1, x: ring[0][0], y: -pole };
  for (let index = 1; index < ring.length; index++) {
    const [[x0, y0], [x1, y1]] = [ring[index - 1], ring[index]];
    const x = 360 * Math.floor((Math.max(x0, x1) - 180) / 360) + 180;
    if (x0 === x1 || x < Math.min(x0, x1)) continue;
    const y = y0 + ((y1 - y0) * (x - x0)) / (x1 - x0);
    if (Math.abs(pole - y) <= Math.abs(pole - seam.y)) seam = { index, x, y };
  }
  const shift = -180 - seam.x;
  return [
    [-180, seam.y],
    ...ring.slice(seam.index).map(([x, y]) => [x + shift, y]),
    ...ring.slice(1, seam.index).map(([x, y]) => [x + shift + 360, y]),
    [180, seam.y],
    [180, pole],
    [-180, pole],
    [-180, seam.y],
  ];
}
