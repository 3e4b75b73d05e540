import { withRoom } from '../../common/grow.js';
import { Paths } from '../paths.js';
import { Coverage } from './coverage.js';
import { spend } from './effort.js';
import { xAtRow } from './exact.js';
import { NONE } from './nodes.js';
import type { Segments } from './segments.js';

/** Across a whole tile and its buffer, that makes a cell one pixel of the screen. */
const MOST_CELLS_ACROSS = 640;
const MOST_CROSSINGS = 2 ** 23;

const runs = new Paths();
const coverage = new Coverage();
/** For each border between columns, a linked list of the segments that cross the row nearest to it. */
const firstCrossing = new Int32Array(MOST_CELLS_ACROSS + 3);
let nextCrossing = new Int32Array(0);

/**
 * The way out of a tangle too heavy to repair exactly: samples what the feature covers on a grid,
 * at a cost that does not grow with its crossings, and returns each run of cells as a rectangle.
 */
export function rasterize(segments: Segments): Paths {
  const { minX, minY, maxX, maxY, climb } = segments;
  const least = Math.max(
    Math.max(maxX - minX, maxY - minY) / MOST_CELLS_ACROSS,
    climb / MOST_CROSSINGS,
    1,
  );
  const cell = 2 ** Math.ceil(Math.log2(least));
  nextCrossing = withRoom(nextCrossing, segments.count);
  coverage.reset(segments.rings);
  runs.clear();
  for (let y = minY & -cell; y < maxY; y += cell) {
    addRuns(segments, cell, Math.max(y, minY), Math.min(y + cell, maxY));
  }
  return runs;
}

function addRuns(segments: Segments, cell: number, top: number, bottom: number): void {
  const { minX, maxX, ringOf, rings } = segments;
  const row = (top + bottom) >> 1;
  const gridX = minX & -cell;
  sortCrossings(segments, row, gridX, cell);
  let runStart = minX;
  for (let column = 0; column < firstCrossing.length; column++) {
    const wasCovered = coverage.isCovered;
    for (let segment = firstCrossing[column]; segment !== NONE; segment = nextCrossing[segment]) {
      coverage.cross(ringOf[segment], rings.coordinates[segment * 2 + 1] > row ? 1 : -1);
    }
    if (coverage.isCovered === wasCovered) continue;
    const x = Math.max(minX, Math.min(gridX + column * cell, maxX));
    if (wasCovered) addRectangle(runStart, top, x, bottom);
    runStart = x;
  }
}

function sortCrossings(segments: Segments, row: number, gridX: number, cell: number): void {
  const { bandStarts, entries, next } = segments;
  const xy = segments.rings.coordinates;
  const band = segments.bandOf(row);
  firstCrossing.fill(NONE);
  for (let at = bandStarts[band]; at < bandStarts[band + 1]; at++) {
    const segment = entries[at];
    if (!segments.spansRow(segment, row)) continue;
    const end = next[segment] * 2;
    const x = xAtRow(xy[segment * 2], xy[segment * 2 + 1], xy[end], xy[end + 1], row);
    const column = Math.round((x - gridX) / cell);
    nextCrossing[segment] = firstCrossing[column];
    firstCrossing[column] = segment;
  }
  spend(bandStarts[band + 1] - bandStarts[band]);
}

function addRectangle(left: number, top: number, right: number, bottom: number): void {
  const at = runs.begin(4);
  const xy = runs.coordinates;
  xy[at] = xy[at + 6] = left;
  xy[at + 1] = xy[at + 3] = top;
  xy[at + 2] = xy[at + 4] = right;
  xy[at + 5] = xy[at + 7] = bottom;
  runs.commit(at + 8);
}
