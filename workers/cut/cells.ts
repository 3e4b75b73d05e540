import { CANDIDATE, type Candidates } from './candidates.js';
import type { CutRequest } from './request.js';

/** A square grid over a tile, `depth` levels below it, on which candidates are placed. */
export class Cells {
  readonly side: number;
  /** The box of the candidate that was placed last, in cells. It may reach past the grid. */
  left = 0.5;
  top = 0.5;
  right = 0.5;
  bottom = 0.5;
  private readonly perWorldUnit: number;

  constructor(
    private readonly request: CutRequest,
    private readonly candidates: Candidates,
    readonly depth: number,
  ) {
    this.side = 1 << depth;
    this.perWorldUnit = this.side / (request.extent * request.unit);
  }

  /** Returns the cell in the middle of a candidate's box, or the nearest one. */
  place(candidate: number): number {
    const { records } = this.candidates;
    const record = candidate * CANDIDATE.stride;
    const { originX, originY } = this.request.scans[records[record + CANDIDATE.scan]].window;
    this.left = (records[record + CANDIDATE.minX] - originX) * this.perWorldUnit;
    this.top = (records[record + CANDIDATE.minY] - originY) * this.perWorldUnit;
    this.right = (records[record + CANDIDATE.maxX] - originX) * this.perWorldUnit;
    this.bottom = (records[record + CANDIDATE.maxY] - originY) * this.perWorldUnit;
    const row = this.nearest((this.top + this.bottom) / 2);
    return row * this.side + this.nearest((this.left + this.right) / 2);
  }

  /** The row or column nearest to a position. */
  nearest(position: number): number {
    return position < 0 ? 0 : position >= this.side ? this.side - 1 : position | 0;
  }

  /** Where a row or column starts, in tile units. */
  edge(line: number): number {
    return Math.round((line * this.request.extent) / this.side);
  }
}
