import { withRoom } from '../../common/grow.js';
import { Paths } from '../paths.js';

export const MIN_X = 0;
export const MIN_Y = 1;
export const MAX_X = 2;
export const MAX_Y = 3;

/**
 * The segments of a feature, listed in horizontal bands about twice as high as the mean segment.
 * Within a band they are ordered by the column in which their box begins. Segment `i` starts at
 * point `i` of the rings.
 */
export class Segments {
  rings = new Paths();
  count = 0;
  /** The segment that follows in the ring, and so the point at which this one ends. */
  next = new Int32Array(0);
  ringOf = new Int32Array(0);
  /** Four numbers for each segment. */
  boxes = new Int32Array(0);

  minX = 0;
  minY = 0;
  maxX = 0;
  maxY = 0;
  /** The sum of the segments' heights. */
  climb = 0;

  bandCount = 0;
  /** Band `b` holds `entries[bandStarts[b]]` up to `entries[bandStarts[b + 1]]`. */
  bandStarts = new Int32Array(0);
  entries = new Int32Array(0);

  private bandShift = 0;
  private columnShift = 0;
  private columnStarts = new Int32Array(0);
  private byColumn = new Int32Array(0);

  index(rings: Paths): void {
    this.rings = rings;
    this.count = rings.starts[rings.count] >> 1;
    if (this.count > this.next.length) {
      this.next = withRoom(this.next, this.count);
      this.ringOf = withRoom(this.ringOf, this.next.length);
      this.byColumn = withRoom(this.byColumn, this.next.length);
      this.boxes = withRoom(this.boxes, this.next.length * 4);
    }
    this.measure();
    this.sortByColumn();
    this.fillBands();
  }

  bandOf(y: number): number {
    return (y >> this.bandShift) - (this.minY >> this.bandShift);
  }

  /** The least y in a band. */
  floorOf(band: number): number {
    return (band + (this.minY >> this.bandShift)) << this.bandShift;
  }

  /** Once a box in a band begins beyond this, no later one begins at or before `x`. */
  columnEnd(x: number): number {
    return x | ((1 << this.columnShift) - 1);
  }

  boxHolds(segment: number, x: number, y: number): boolean {
    const { boxes } = this;
    const at = segment * 4;
    const outsideX = (x - boxes[at + MIN_X]) | (boxes[at + MAX_X] - x);
    return (outsideX | (y - boxes[at + MIN_Y]) | (boxes[at + MAX_Y] - y)) >= 0;
  }

  /** Whether a segment passes from `row` to `row + 1`. */
  spansRow(segment: number, row: number): boolean {
    return (
      ((row - this.boxes[segment * 4 + MIN_Y]) | (this.boxes[segment * 4 + MAX_Y] - row - 1)) >= 0
    );
  }

  private measure(): void {
    const { next, ringOf, boxes } = this;
    const { coordinates: xy, starts, count } = this.rings;
    let minX = xy[0];
    let minY = xy[1];
    let maxX = minX;
    let maxY = minY;
    let climb = 0;
    for (let ring = 0; ring < count; ring++) {
      const first = starts[ring] >> 1;
      let toX = xy[first * 2];
      let toY = xy[first * 2 + 1];
      let following = first;
      for (let segment = (starts[ring + 1] >> 1) - 1; segment >= first; segment--) {
        const x = xy[segment * 2];
        const y = xy[segment * 2 + 1];
        // Minimum and maximum without a branch, which a coastline would make unpredictable.
        const backX = (toX - x) & ((toX - x) >> 31);
        const backY = (toY - y) & ((toY - y) >> 31);
        boxes[segment * 4 + MIN_X] = x + backX;
        boxes[segment * 4 + MIN_Y] = y + backY;
        boxes[segment * 4 + MAX_X] = toX - backX;
        boxes[segment * 4 + MAX_Y] = toY - backY;
        climb += toY - y - 2 * backY;
        if (x < minX) minX = x;
        if (x > maxX) maxX = x;
        if (y < minY) minY = y;
        if (y > maxY) maxY = y;
        next[segment] = following;
        ringOf[segment] = ring;
        following = segment;
        toX = x;
        toY = y;
      }
    }
    this.minX = minX;
    this.minY = minY;
    this.maxX = maxX;
    this.maxY = maxY;
    this.climb = climb;
  }

  /** A counting sort, with about as many columns as segments. */
  private sortByColumn(): void {
    const { count, boxes, byColumn } = this;
    const shift = (this.columnShift = bitLength((this.maxX - this.minX) / count));
    const firstColumn = this.minX >> shift;
    const columns = (this.maxX >> shift) - firstColumn + 1;
    const starts = (this.columnStarts = withRoom(this.columnStarts, columns + 1));
    for (let column = 0; column <= columns; column++) starts[column] = 0;
    for (let segment = 0; segment < count; segment++) {
      starts[(boxes[segment * 4 + MIN_X] >> shift) - firstColumn + 1]++;
    }
    for (let column = 1; column < columns; column++) starts[column] += starts[column - 1];
    for (let segment = 0; segment < count; segment++) {
      byColumn[starts[(boxes[segment * 4 + MIN_X] >> shift) - firstColumn]++] = segment;
    }
  }

  private fillBands(): void {
    const { count, boxes, byColumn } = this;
    const shift = bitLength((2 * Math.max(this.climb, this.maxY - this.minY)) / count);
    const firstBand = this.minY >> shift;
    const bands = (this.maxY >> shift) - firstBand + 1;
    const starts = (this.bandStarts = withRoom(this.bandStarts, bands + 1));
    this.bandShift = shift;
    this.bandCount = bands;

    // Note where segments enter and leave, and add that up twice: to sizes, then to the bands' ends.
    for (let band = 0; band <= bands; band++) starts[band] = 0;
    for (let segment = 0; segment < count; segment++) {
      starts[(boxes[segment * 4 + MIN_Y] >> shift) - firstBand]++;
      starts[(boxes[segment * 4 + MAX_Y] >> shift) - firstBand + 1]--;
    }
    for (let band = 0, size = 0, end = 0; band <= bands; band++) {
      size += starts[band];
      starts[band] = end += size;
    }

    const entries = (this.entries = withRoom(this.entries, starts[bands]));
    for (let rank = count - 1; rank >= 0; rank--) {
      const segment = byColumn[rank];
      const last = (boxes[segment * 4 + MAX_Y] >> shift) - firstBand;
      for (let band = (boxes[segment * 4 + MIN_Y] >> shift) - firstBand; band <= last; band++) {
        entries[--starts[band]] = segment;
      }
    }
  }
}

function bitLength(value: number): number {
  return 32 - Math.clz32(value);
}
