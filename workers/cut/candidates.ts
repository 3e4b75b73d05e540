import { withRoom } from '../common/grow.js';
import { luckAt, middle } from '../geometry/grid-rank.js';
import { asFloats, KIND_MASK } from '../snapshot/layout.js';

/**
 * `key` is twice the part's number across scans, plus one if the part needs no clipping: sorted keys
 * give source order, with each shell before its holes. `traits` and `size` are as in the part's
 * ENTRY, and the box is in world coordinates.
 */
export const enum CANDIDATE {
  key = 0,
  scan = 1,
  traits = 2,
  size = 3,
  minX = 4,
  minY = 5,
  maxX = 6,
  maxY = 7,
  stride = 8,
}

/** Among the traits: the part is below the tolerance. */
export const IS_SPECK = 1 << 16;

/** The parts that may show in a tile, in no order, in arrays that are reused from tile to tile. */
export class Candidates {
  records = new Int32Array(1024 * CANDIDATE.stride);
  floats = asFloats(this.records);
  weights = new Float64Array(1024);
  count = 0;
  speckCount = 0;
  /** Bytes that the shapes and the marks need at the very least. */
  leastShapeBytes = 0;
  leastMarkBytes = 0;
  /** Whether shapes were passed over, as there were far more than can fit. */
  isSample = false;
  /** If polygons were passed over, the finest grid on which every occupied cell still has one. */
  completeLevel = Infinity;

  clear(): void {
    this.count = this.speckCount = this.leastShapeBytes = this.leastMarkBytes = 0;
    this.isSample = false;
    this.completeLevel = Infinity;
  }

  passOver(completeLevel: number): void {
    this.isSample = true;
    this.completeLevel = Math.min(this.completeLevel, completeLevel);
  }

  /** Returns where the new candidate's record starts, for the caller to fill. */
  add(weight: number): number {
    if (this.count === this.weights.length) {
      this.weights = withRoom(this.weights, this.count + 1);
      this.records = withRoom(this.records, this.weights.length * CANDIDATE.stride);
      this.floats = asFloats(this.records);
    }
    this.weights[this.count] = weight;
    return this.count++ * CANDIDATE.stride;
  }

  keyOf(candidate: number): number {
    return this.records[candidate * CANDIDATE.stride + CANDIDATE.key];
  }

  scanOf(candidate: number): number {
    return this.records[candidate * CANDIDATE.stride + CANDIDATE.scan];
  }

  traitsOf(candidate: number): number {
    return this.records[candidate * CANDIDATE.stride + CANDIDATE.traits];
  }

  kindOf(candidate: number): number {
    return this.traitsOf(candidate) & KIND_MASK;
  }

  isSpeck(candidate: number): boolean {
    return (this.traitsOf(candidate) & IS_SPECK) !== 0;
  }

  sizeOf(candidate: number): number {
    return this.floats[candidate * CANDIDATE.stride + CANDIDATE.size];
  }

  centreX(candidate: number): number {
    const record = candidate * CANDIDATE.stride;
    return middle(this.records[record + CANDIDATE.minX], this.records[record + CANDIDATE.maxX]);
  }

  centreY(candidate: number): number {
    const record = candidate * CANDIDATE.stride;
    return middle(this.records[record + CANDIDATE.minY], this.records[record + CANDIDATE.maxY]);
  }

  /** Positive if the first has the higher priority or is larger. */
  weightLead(first: number, second: number): number {
    return this.weights[first] - this.weights[second] || this.sizeOf(first) - this.sizeOf(second);
  }

  /** Settles ties as the snapshot's ranking does. Positive if the first wins. */
  luckLead(first: number, second: number): number {
    return (
      luckAt(this.centreX(first), this.centreY(first)) -
        luckAt(this.centreX(second), this.centreY(second)) || this.keyOf(second) - this.keyOf(first)
    );
  }

  beats(first: number, second: number): boolean {
    return (this.weightLead(first, second) || this.luckLead(first, second)) > 0;
  }
}
