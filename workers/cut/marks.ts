import { withRoom } from '../common/grow.js';
import { LINE, SHELL } from '../snapshot/layout.js';
import type { Candidates } from './candidates.js';
import { Cells } from './cells.js';
import { checkDeadline } from './deadline.js';
import type { LayerWriter } from './encode/layer-writer.js';
import { Paths } from './paths.js';
import { prefetchFeature } from './prefetch.js';
import { type CutRequest, PIXEL_DEPTH, type Scan } from './request.js';
import { addDiagonal, addRectangle } from './round.js';

/** Lines and polygons have a grid each, one after the other: a style draws only one of the two. */
const GRID_SLOTS = 4 ** PIXEL_DEPTH;
const SLOTS = 2 * GRID_SLOTS;
/** A polygon marks the cells that it reaches into by more than this many pixels. */
export const REACH = 3 / 16;
const BATCH_MARKS = 128;

/** For each slot, the number plus one of the candidate that its mark stands for. */
const owners = new Int32Array(SLOTS);
/** The slots in use. For writing, each gets its feature's number times `SLOTS` added, to sort by. */
let taken = new Float64Array(1024);
let takenCount = 0;
const paths = new Paths();

/**
 * Stands in for shapes that are not drawn, with at most one mark in each cell of a grid. A mark fills
 * its cell, and has the id and the properties of the best shape there. One is in use at a time.
 */
export class Marks {
  readonly cells: Cells;

  constructor(
    private readonly request: CutRequest,
    private readonly candidates: Candidates,
    depth: number,
  ) {
    this.cells = new Cells(request, candidates, depth);
    while (takenCount > 0) owners[taken[--takenCount] & (SLOTS - 1)] = 0;
  }

  addSpecks(): void {
    const { candidates } = this;
    for (let candidate = 0; candidate < candidates.count; candidate++) {
      if (!candidates.isSpeck(candidate)) continue;
      if (candidates.kindOf(candidate) === SHELL) this.addPolygon(candidate, Infinity);
      else this.offer(this.cells.place(candidate), candidate);
    }
  }

  /** Marks the cells under a polygon's box, if they are at most `maxCells`, and only those `allowed`. */
  addPolygon(candidate: number, maxCells: number, allowed?: Uint8Array): void {
    const { cells } = this;
    cells.place(candidate);
    const { left, top, right, bottom, side } = cells;
    const reach = (REACH * side) / (1 << PIXEL_DEPTH);
    const insetX = Math.min(reach, (right - left) / 2);
    const insetY = Math.min(reach, (bottom - top) / 2);
    if (right < insetX || bottom < insetY || left + insetX >= side || top + insetY >= side) return;
    const firstColumn = cells.nearest(left + insetX);
    const lastColumn = Math.max(firstColumn, cells.nearest(right - insetX));
    const firstRow = cells.nearest(top + insetY);
    const lastRow = Math.max(firstRow, cells.nearest(bottom - insetY));
    if ((lastColumn - firstColumn + 1) * (lastRow - firstRow + 1) > maxCells) return;
    for (let row = firstRow; row <= lastRow; row++) {
      for (let cell = row * side + firstColumn; cell <= row * side + lastColumn; cell++) {
        if (!allowed || allowed[cell]) this.offer(GRID_SLOTS + cell, candidate);
      }
    }
  }

  /**
   * Writes the marks of each feature together, in source order. Stops once the budget is
   * passed, and returns the share of the marks that was written.
   */
  write(writer: LayerWriter): number {
    const { candidates } = this;
    const { scans, budget } = this.request;
    for (let i = 0; i < takenCount; i++) {
      const owner = owners[taken[i]] - 1;
      const { view, firstPart } = scans[candidates.scanOf(owner)];
      const feature = view.featureOf((candidates.keyOf(owner) >> 1) - firstPart);
      taken[i] += (firstPart + feature) * SLOTS;
    }
    taken.subarray(0, takenCount).sort();

    for (let first = 0, end = 0, nextCheck = 0; first < takenCount; first = end) {
      if (first >= nextCheck) {
        if (writer.byteLength() > budget) return first / takenCount;
        checkDeadline();
        nextCheck = Math.min(first + BATCH_MARKS, takenCount);
        for (let i = first; i < nextCheck; i++) {
          const { view, firstPart } = this.scanOf(taken[i]);
          prefetchFeature(view.sections, Math.floor(taken[i] / SLOTS) - firstPart);
        }
      }
      const grid = Math.floor(taken[first] / GRID_SLOTS);
      while (end < takenCount && taken[end] < (grid + 1) * GRID_SLOTS) end++;
      const kind = grid % 2 === 1 ? SHELL : LINE;
      const scan = this.scanOf(taken[first]);
      // MVT 2.1, 4.3.4.4: parts of a polygon may not share an edge. To join them would cost many times
      // what it does to write the even and the odd rows as a feature each.
      const turns = kind === SHELL && this.hasAdjacentRows(first, end) ? 2 : 1;
      for (let turn = 0; turn < turns; turn++) {
        this.shape(kind, first, end, turns, turn);
        writer.addFeature(scan, (grid >> 1) - scan.firstPart, kind, paths);
      }
    }
    return 1;
  }

  private scanOf(mark: number): Scan {
    const number = mark / SLOTS;
    const { scans } = this.request;
    let scan = 0;
    while (scan + 1 < scans.length && scans[scan + 1].firstPart <= number) scan++;
    return scans[scan];
  }

  private offer(slot: number, candidate: number): void {
    if (owners[slot] === 0) {
      if (takenCount === taken.length) taken = withRoom(taken, takenCount + 1);
      taken[takenCount++] = slot;
    } else if (!this.candidates.beats(candidate, owners[slot] - 1)) return;
    owners[slot] = candidate + 1;
  }

  private hasAdjacentRows(first: number, end: number): boolean {
    const { depth } = this.cells;
    for (let i = first + 1; i < end; i++) {
      if (cellOf(i) >> depth === (cellOf(i - 1) >> depth) + 1) return true;
    }
    return false;
  }

  /** Fills `paths` with the marks in every `turns`-th row. Squares side by side become one. */
  private shape(kind: number, first: number, end: number, turns: number, turn: number): void {
    const { cells } = this;
    const { depth, side } = cells;
    paths.clear();
    for (let i = first; i < end; i++) {
      const row = cellOf(i) >> depth;
      if (row % turns !== turn) continue;
      const column = cellOf(i) & (side - 1);
      let endColumn = column + 1;
      while (kind === SHELL && endColumn < side && i + 1 < end && taken[i + 1] === taken[i] + 1) {
        endColumn++;
        i++;
      }
      const add = kind === SHELL ? addRectangle : addDiagonal;
      add(cells.edge(column), cells.edge(row), cells.edge(endColumn), cells.edge(row + 1), paths);
    }
  }
}

function cellOf(mark: number): number {
  return taken[mark] & (GRID_SLOTS - 1);
}
