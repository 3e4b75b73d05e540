import { withRoom } from '../../common/grow.js';
import { greater } from './exact.js';
import { PIECE, type Pieces } from './pieces.js';

/** A band is at least this many times as high as the mean piece. */
const BAND_HEIGHT = 2;

/**
 * The index of a feature: its pieces listed in level bands, and within a band by the column in
 * which their box begins. Two counting sorts build it.
 */
export class Bands {
  count = 0;
  /** Band `b` holds `entries[starts[b]]` up to `entries[starts[b + 1]]`. */
  starts = new Int32Array(0);
  entries = new Int32Array(0);
  /** For each entry, how far east it or any before it in its band reaches. */
  reach = new Int32Array(0);

  private bandShift = 0;
  private firstBand = 0;
  private columnShift = 0;
  private columnStarts = new Int32Array(0);
  private byColumn = new Int32Array(0);

  constructor(readonly pieces: Pieces) {}

  build(): void {
    this.sortByColumn();
    this.sizeBands();
    this.fillBands();
  }

  bandOf(y: number): number {
    return (y >> this.bandShift) - this.firstBand;
  }

  /** The least y in a band. */
  floorOf(band: number): number {
    return (band + this.firstBand) << this.bandShift;
  }

  /** Once a piece in a band begins beyond this, no later one begins at or before `x`. */
  columnEnd(x: number): number {
    return x | ((1 << this.columnShift) - 1);
  }

  /** The entry of a band from which all pieces lie east of `x`. Searches go west from there. */
  endAt(band: number, x: number): number {
    const { entries } = this;
    const { records } = this.pieces;
    const lastX = this.columnEnd(x);
    let low = this.starts[band];
    for (let size = this.starts[band + 1] - low; size > 0; size >>= 1) {
      const isEast = (lastX - records[entries[low + (size >> 1)] + PIECE.minX]) >> 31;
      low += ((size + 1) >> 1) & ~isEast;
    }
    return low;
  }

  /** There are about as many columns as pieces. */
  private sortByColumn(): void {
    const { count, records, minX, maxX } = this.pieces;
    const shift = (this.columnShift = bitLength((maxX - minX) / count));
    const firstColumn = minX >> shift;
    const columns = (maxX >> shift) - firstColumn + 1;
    const starts = (this.columnStarts = withRoom(this.columnStarts, columns + 1));
    const byColumn = (this.byColumn = withRoom(this.byColumn, count));
    for (let column = 0; column <= columns; column++) starts[column] = 0;
    for (let piece = 0; piece < count * PIECE.stride; piece += PIECE.stride) {
      starts[(records[piece + PIECE.minX] >> shift) - firstColumn + 1]++;
    }
    for (let column = 1, sum = 0; column < columns; column++)
      starts[column] = sum += starts[column];
    for (let piece = 0; piece < count * PIECE.stride; piece += PIECE.stride) {
      byColumn[starts[(records[piece + PIECE.minX] >> shift) - firstColumn]++] = piece;
    }
  }

  /** Leaves the end of each band in `starts`. */
  private sizeBands(): void {
    const { count, records, minY, maxY, climb } = this.pieces;
    const shift = (this.bandShift = bitLength(
      (BAND_HEIGHT * Math.max(climb, maxY - minY)) / count,
    ));
    const firstBand = (this.firstBand = minY >> shift);
    const bands = (this.count = (maxY >> shift) - firstBand + 1);
    const starts = (this.starts = withRoom(this.starts, bands + 1));

    // Note where pieces enter and leave, and add that up twice: to sizes, then to ends.
    for (let band = 0; band <= bands; band++) starts[band] = 0;
    for (let piece = 0; piece < count * PIECE.stride; piece += PIECE.stride) {
      starts[(records[piece + PIECE.minY] >> shift) - firstBand]++;
      starts[(records[piece + PIECE.maxY] >> shift) - firstBand + 1]--;
    }
    for (let band = 0, size = 0, end = 0; band <= bands; band++) {
      size += starts[band];
      starts[band] = end += size;
    }
  }

  private fillBands(): void {
    const { starts, byColumn, bandShift, firstBand } = this;
    const { count, records, minX } = this.pieces;
    const entries = (this.entries = withRoom(this.entries, starts[this.count]));
    const reach = (this.reach = withRoom(this.reach, entries.length));
    for (let rank = count - 1; rank >= 0; rank--) {
      const piece = byColumn[rank];
      const last = (records[piece + PIECE.maxY] >> bandShift) - firstBand;
      for (
        let band = (records[piece + PIECE.minY] >> bandShift) - firstBand;
        band <= last;
        band++
      ) {
        entries[--starts[band]] = piece;
      }
    }
    for (let band = 0; band < this.count; band++) {
      for (let at = starts[band], end = starts[band + 1], east = minX; at < end; at++) {
        reach[at] = east = greater(east, records[entries[at] + PIECE.maxX]);
      }
    }
  }
}

function bitLength(value: number): number {
  return 32 - Math.clz32(value);
}
