import Flatbush from 'flatbush';
import type { Position } from 'geojson';
import { ringContains, signedArea } from '../geometry/rings.js';

/** Up to this many holes, even one that only a single shell can hold is checked to lie in it. */
const MAX_HOLES_CHECKED = 100;

type Box = [minX: number, minY: number, maxX: number, maxY: number];

/**
 * A Shapefile lists rings in any order, and tells shells from holes by their winding alone. Each hole
 * goes to the smallest shell around it, and one that lies in none becomes a shell.
 */
export function groupRings(rings: Position[][]): Position[][][] {
  if (rings.length < 2) return [rings];
  const areas = rings.map(signedArea);
  // Shells should run clockwise, but not all writers know. The largest ring is a shell for certain.
  const largest = areas.reduce((most, area) => (Math.abs(area) > Math.abs(most) ? area : most));
  const isHole = (index: number): boolean => areas[index] * largest < 0;
  const polygons = rings.map((ring) => [ring]);
  const holes = [...rings.keys()].filter(isHole);
  if (holes.length === 0) return polygons;

  const boxes = rings.map(boxOf);
  const shells = [...rings.keys()].filter((index) => !isHole(index));
  const tree = new Flatbush(shells.length);
  for (const shell of shells) tree.add(...boxes[shell]);
  tree.finish();
  for (const hole of holes) {
    // A hole may touch its shell at a vertex, but not along an edge.
    const [[x0, y0], [x1, y1]] = rings[hole];
    const [x, y] = [(x0 + x1) / 2, (y0 + y1) / 2];
    const candidates = tree
      .search(x, y, x, y)
      .map((found) => shells[found])
      .filter((shell) => encloses(boxes[shell], boxes[hole]))
      .sort((a, b) => Math.abs(areas[a]) - Math.abs(areas[b]));
    const trusted = holes.length > MAX_HOLES_CHECKED ? candidates.at(-1) : undefined;
    const shell = candidates.find((one) => one === trusted || ringContains(rings[one], x, y));
    if (shell === undefined) continue;
    polygons[shell].push(rings[hole]);
    polygons[hole] = [];
  }
  return polygons.filter((polygon) => polygon.length > 0);
}

function boxOf(ring: Position[]): Box {
  let [minX, minY, maxX, maxY] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const position of ring) {
    minX = Math.min(minX, position[0]);
    minY = Math.min(minY, position[1]);
    maxX = Math.max(maxX, position[0]);
    maxY = Math.max(maxY, position[1]);
  }
  return [minX, minY, maxX, maxY];
}

function encloses(outer: Box, inner: Box): boolean {
  return (
    outer[0] <= inner[0] && outer[1] <= inner[1] && outer[2] >= inner[2] && outer[3] >= inner[3]
  );
}
