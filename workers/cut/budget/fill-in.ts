import { SHELL } from '../../snapshot/layout.js';
import type { Candidates } from '../candidates.js';
import type { Cells } from '../cells.js';
import type { Marks } from '../marks.js';

/** Polygons tile a cell, and the cells around it, if their boxes add up to this share of it. */
const TILED_SHARE = 0.5;
/** Bounds the work on a heap of large, overlapping polygons, which leave no holes anyway. */
const MAX_CELL_VISITS = 4_000_000;
const LEAST_CELLS_EACH = 16;

/**
 * Lets marks stand in for dropped polygons wherever polygons tile the area, so that no holes open.
 * Scattered ones are simply left out: marks would cover far more than they did.
 */
export function fillIn(marks: Marks, candidates: Candidates, isDropped: Uint8Array): void {
  // A sample cannot tell how much is covered, but is only taken of a crowd.
  const tiled =
    candidates.completeLevel < Infinity ? undefined : tiledCells(marks.cells, candidates);
  const maxCells = Math.max(LEAST_CELLS_EACH, MAX_CELL_VISITS / candidates.count);
  for (let candidate = 0; candidate < candidates.count; candidate++) {
    if (isDropped[candidate] && candidates.kindOf(candidate) === SHELL) {
      marks.addPolygon(candidate, maxCells, tiled);
    }
  }
}

function tiledCells(cells: Cells, candidates: Candidates): Uint8Array {
  const { side, depth } = cells;
  const covered = new Float32Array(side * side);
  for (let candidate = 0; candidate < candidates.count; candidate++) {
    if (candidates.kindOf(candidate) !== SHELL) continue;
    const cell = cells.place(candidate);
    covered[cell] += (cells.right - cells.left) * (cells.bottom - cells.top);
  }

  const tiled = new Uint8Array(side * side);
  for (let cell = 0; cell < covered.length; cell++) {
    if (covered[cell] < TILED_SHARE) continue;
    const row = cell >> depth;
    const column = cell & (side - 1);
    for (let near = cells.nearest(row - 1); near <= cells.nearest(row + 1); near++) {
      const start = near * side;
      tiled[start + cells.nearest(column - 1)] = 1;
      tiled[start + column] = 1;
      tiled[start + cells.nearest(column + 1)] = 1;
    }
  }
  return tiled;
}
