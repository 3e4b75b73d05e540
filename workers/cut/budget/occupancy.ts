import { LINE, SHELL } from '../../snapshot/layout.js';
import type { Candidates } from '../candidates.js';
import { Cells } from '../cells.js';
import { type CutRequest, PIXEL_DEPTH } from '../request.js';

/** For lines and for polygons, every grid from one cell down to pixels: depth d starts at 4^d. */
const PYRAMID_SLOTS = 2 * 4 ** PIXEL_DEPTH;
const isOccupied = new Uint8Array(2 * PYRAMID_SLOTS);

/** Knows how many marks each grid would get, without making them. */
export class Occupancy {
  private readonly cellsAtDepth = new Int32Array(PIXEL_DEPTH + 1);
  private readonly deepest: number;
  /** The candidates that were counted. */
  count = 0;

  /** Counts the specks and, `withPolygons`, the polygons that thinning may drop. */
  constructor(request: CutRequest, candidates: Candidates, withPolygons: boolean) {
    const completeDepth = candidates.completeLevel - request.address.z;
    this.deepest = Math.max(0, Math.min(request.pixelDepth, completeDepth));
    const cells = new Cells(request, candidates, this.deepest);
    isOccupied.fill(0);
    for (let candidate = 0; candidate < candidates.count; candidate++) {
      const kind = candidates.kindOf(candidate);
      if (!candidates.isSpeck(candidate) && !(withPolygons && kind === SHELL)) continue;
      const cell = cells.place(candidate);
      this.occupy(kind === LINE ? 0 : PYRAMID_SLOTS, cell & (cells.side - 1), cell >> this.deepest);
      this.count++;
    }
  }

  cellsAt(depth: number): number {
    return this.cellsAtDepth[depth];
  }

  /** The finest grid with at most so many occupied cells. */
  depthFor(marks: number): number {
    let depth = this.deepest;
    while (depth > 0 && this.cellsAtDepth[depth] > marks) depth--;
    return depth;
  }

  private occupy(pyramid: number, column: number, row: number): void {
    for (let depth = this.deepest; depth >= 0; depth--, column >>= 1, row >>= 1) {
      const slot = pyramid + (1 << (2 * depth)) + (row << depth) + column;
      if (isOccupied[slot]) return;
      isOccupied[slot] = 1;
      this.cellsAtDepth[depth]++;
    }
  }
}
