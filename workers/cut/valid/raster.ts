import { withRoom } from '../../common/grow.js';
import { Paths } from '../paths.js';
import { addRectangle } from '../round.js';
import type { Bands } from './bands.js';
import { Coverage } from './coverage.js';
import { spend } from './effort.js';
import { xAt } from './exact.js';
import { PIECE } from './pieces.js';

const NONE = -1;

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
export function rasterize(bands: Bands): Paths {
  const { minX, minY, maxX, maxY, climb, segmentCount, rings } = bands.pieces;
  const least = Math.max(
    Math.max(maxX - minX, maxY - minY) / MOST_CELLS_ACROSS,
    climb / MOST_CROSSINGS,
    1,
  );
  const cell = 2 ** Math.ceil(Math.log2(least));
  nextCrossing = withRoom(nextCrossing, segmentCount);
  coverage.reset(rings);
  runs.clear();
  for (let y = minY & -cell; y < maxY; y += cell) {
    addRuns(bands, cell, Math.max(y, minY), Math.min(y + cell, maxY));
  }
  return runs;
}

function addRuns(bands: Bands, cell: number, top: number, bottom: number): void {
  const { minX, maxX, ringOf, rings } = bands.pieces;
  const row = (top + bottom) >> 1;
  const gridX = minX & -cell;
  sortCrossings(bands, row, gridX, cell);
  let runStart = minX;
  for (let column = 0; column < firstCrossing.length; column++) {
    const wasCovered = coverage.isCovered;
    for (let segment = firstCrossing[column]; segment !== NONE; segment = nextCrossing[segment]) {
      coverage.cross(ringOf[segment], rings.coordinates[segment * 2 + 1] > row ? 1 : -1);
    }
    if (coverage.isCovered === wasCovered) continue;
    const x = Math.max(minX, Math.min(gridX + column * cell, maxX));
    if (wasCovered) addRectangle(runStart, top, x, bottom, runs);
    runStart = x;
  }
}

function sortCrossings(bands: Bands, row: number, gridX: number, cell: number): void {
  const { starts, entries } = bands;
  const { records, next, rings } = bands.pieces;
  const xy = rings.coordinates;
  const band = bands.bandOf(row);
  firstCrossing.fill(NONE);
  for (let at = starts[band]; at < starts[band + 1]; at++) {
    const piece = entries[at];
    for (
      let segment = records[piece + PIECE.first];
      segment < records[piece + PIECE.end];
      segment++
    ) {
      const from = segment * 2;
      const to = next[segment] * 2;
      if (xy[from + 1] > row === xy[to + 1] > row) continue;
      const x = xAt(xy[from], xy[from + 1], xy[to], xy[to + 1], row + 0.5);
      const column = Math.round((x - gridX) / cell);
      nextCrossing[segment] = firstCrossing[column];
      firstCrossing[column] = segment;
    }
  }
  spend(starts[band + 1] - starts[band]);
}
