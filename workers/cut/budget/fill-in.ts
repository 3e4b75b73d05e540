import { SHELL } from '../../snapshot/layout.js';
import type { Candidates } from '../candidates.js';
import type { Cells } from '../cells.js';
import type { Marks } from '../marks.js';
import type { CutRequest } from '../request.js';
import { areaOf } from './outline.js';

/** Polygons tile a cell, and the cells around it, if they add up to this share of it. */
const TILED_SHARE = 0.5;
/** Bounds the work on a heap of large, overlapping polygons, which leave no holes anyway. */
const MAX_CELL_VISITS = 4_000_000;
const LEAST_CELLS_EACH = 16;

/**
 * Lets marks stand in for dropped polygons wherever polygons tile the area, so that no holes open.
 * Scattered ones are simply left out: marks would cover far more than they did.
 */
export function fillIn(
  request: CutRequest,
  candidates: Candidates,
  marks: Marks,
  isDropped: Uint8Array,
): void {
  const maxCells = Math.max(LEAST_CELLS_EACH, MAX_CELL_VISITS / candidates.count);
  // A sample cannot tell how much is covered, but is only taken of a crowd.
  const tiled =
    candidates.completeLevel < Infinity
      ? undefined
      : tiledCells(marks.cells, coverage(request, candidates, marks.cells, maxCells));
  for (let candidate = 0; candidate < candidates.count; candidate++) {
    if (isDropped[candidate] && candidates.kindOf(candidate) === SHELL) {
      marks.addPolygon(candidate, maxCells, tiled);
    }
  }
}

/** The share of each cell that polygons cover. */
function coverage(
  request: CutRequest,
  candidates: Candidates,
  cells: Cells,
  maxCells: number,
): Float32Array {
  const { side } = cells;
  const covered = new Float32Array(side * side);
  for (let candidate = 0; candidate < candidates.count; candidate++) {
    if (candidates.kindOf(candidate) !== SHELL) continue;
    const cell = cells.place(candidate);
    const { left, top, right, bottom } = cells;
    if (right - left <= 1 && bottom - top <= 1) {
      covered[cell] += (right - left) * (bottom - top);
      continue;
    }
    // A longer polygon is spread over its box, of which it may cover little, as a river does.
    const columns = Math.floor(right) - Math.floor(left) + 1;
    const rows = Math.floor(bottom) - Math.floor(top) + 1;
    if (Math.min(columns, side) * Math.min(rows, side) > maxCells) continue;
    const share = (areaOf(request, candidates, candidate) * side * side) / (columns * rows);
    for (let row = cells.nearest(top); row <= cells.nearest(bottom); row++) {
      for (let column = cells.nearest(left); column <= cells.nearest(right); column++) {
        covered[row * side + column] += share;
      }
    }
  }
  return covered;
}

function tiledCells(cells: Cells, covered: Float32Array): Uint8Array {
  const { side, depth } = cells;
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
