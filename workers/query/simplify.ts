import { simplify } from '@turf/simplify';
import type { Geometry, Position } from 'geojson';
import { checkDeadline } from '../cut/deadline.js';

/**
 * Turf simplifies each path as a line. Given polygons it throws on a ring with no area, and takes
 * thousands of passes over one that is far smaller than the tolerance.
 */
export function simplifyGeometry(geometry: Geometry, tolerance: number): Geometry {
  const line = (path: Position[]): Position[] => simplifyLine(path, tolerance);
  const polygon = (rings: Position[][]): Position[][] =>
    rings.flatMap((ring, index) => {
      const simple = line(ring);
      if (simple.length >= 4) return [simple];
      return index === 0 ? [leastRing(ring)] : [];
    });

  switch (geometry.type) {
    case 'LineString':
      return { ...geometry, coordinates: line(geometry.coordinates) };
    case 'MultiLineString':
      return { ...geometry, coordinates: geometry.coordinates.map(line) };
    case 'Polygon':
      return { ...geometry, coordinates: polygon(geometry.coordinates) };
    case 'MultiPolygon':
      return { ...geometry, coordinates: geometry.coordinates.map(polygon) };
    case 'GeometryCollection': {
      const geometries = geometry.geometries.map((member) => simplifyGeometry(member, tolerance));
      return { ...geometry, geometries };
    }
    default:
      return geometry;
  }
}

/** Turf recurses, and is quadratic on zigzags. Pieces of this many points bound both. */
const PIECE_LENGTH = 1000;

function simplifyLine(path: Position[], tolerance: number): Position[] {
  if (path.length < 3) return path;
  const simple = [path[0]];
  for (let start = 0; start < path.length - 1; start += PIECE_LENGTH) {
    checkDeadline();
    const coordinates = path.slice(start, start + PIECE_LENGTH + 1);
    const options = { tolerance, highQuality: true, mutate: true };
    simple.push(...simplify({ type: 'LineString', coordinates }, options).coordinates.slice(1));
  }
  return simple;
}

/** A shell that collapses stays as a triangle of its own points, so that no feature loses its place. */
function leastRing(ring: Position[]): Position[] {
  if (ring.length <= 4) return ring;
  const [first] = ring;
  const farthest = (measure: (dx: number, dy: number) => number): number => {
    const sizes = ring.map(([x, y]) => measure(x - first[0], y - first[1]));
    return sizes.indexOf(sizes.reduce((a, b) => Math.max(a, b)));
  };
  const tip = farthest(Math.hypot);
  const side = farthest((dx, dy) =>
    Math.abs(dx * (ring[tip][1] - first[1]) - dy * (ring[tip][0] - first[0])),
  );
  return [first, ring[Math.min(tip, side)], ring[Math.max(tip, side)], first];
}
