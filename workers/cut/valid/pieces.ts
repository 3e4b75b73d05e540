import { withRoom } from '../../common/grow.js';
import { Paths } from '../paths.js';
import { greater, lesser } from './exact.js';
import { isPlainlySimple } from './shortcuts.js';

/** The record of a piece: its box, its segments, and the piece that follows it in its ring. */
export const enum PIECE {
  minX,
  minY,
  maxX,
  maxY,
  first,
  end,
  follower,
  stride,
}

const ISLET_POINTS = 8;
const ISLET_SIZE = 64;

/**
 * A feature's rings in pieces that cannot touch themselves. A piece is one segment, or a whole
 * islet: a tiny simple ring, of which a coast has thousands. It is named by where its record
 * starts. Segment `i` starts at point `i` of the rings.
 */
export class Pieces {
  rings = new Paths();
  segmentCount = 0;
  /** For each segment, the next one in its ring, and so the point at which it ends. */
  next = new Int32Array(0);
  ringOf = new Int32Array(0);

  records = new Int32Array(0);
  count = 0;

  minX = 0;
  minY = 0;
  maxX = 0;
  maxY = 0;
  /** The sum of the pieces' heights. */
  climb = 0;

  split(rings: Paths): void {
    this.rings = rings;
    this.segmentCount = rings.starts[rings.count] >> 1;
    if (this.segmentCount > this.next.length) {
      this.next = withRoom(this.next, this.segmentCount);
      this.ringOf = withRoom(this.ringOf, this.next.length);
      this.records = withRoom(this.records, this.next.length * PIECE.stride);
    }
    this.count = this.climb = 0;
    this.minX = this.maxX = rings.coordinates[0];
    this.minY = this.maxY = rings.coordinates[1];
    for (let ring = 0; ring < rings.count; ring++) this.addRing(ring);
  }

  private addRing(ring: number): void {
    const { next, ringOf, rings } = this;
    const xy = rings.coordinates;
    const first = rings.starts[ring] >> 1;
    const end = rings.starts[ring + 1] >> 1;
    let minX = xy[first * 2];
    let minY = xy[first * 2 + 1];
    let maxX = minX;
    let maxY = minY;
    for (let point = first; point < end; point++) {
      next[point] = point + 1;
      ringOf[point] = ring;
      minX = lesser(minX, xy[point * 2]);
      maxX = greater(maxX, xy[point * 2]);
      minY = lesser(minY, xy[point * 2 + 1]);
      maxY = greater(maxY, xy[point * 2 + 1]);
    }
    next[end - 1] = first;
    if (minX < this.minX) this.minX = minX;
    if (minY < this.minY) this.minY = minY;
    if (maxX > this.maxX) this.maxX = maxX;
    if (maxY > this.maxY) this.maxY = maxY;

    const firstPiece = this.count * PIECE.stride;
    const isTiny = end - first <= ISLET_POINTS && maxX - minX + maxY - minY <= ISLET_SIZE;
    if (isTiny && isPlainlySimple(rings, ring)) {
      this.add(minX, minY, maxX, maxY, first, end);
    } else {
      for (let point = first; point < end; point++) {
        const to = next[point] * 2;
        this.add(xy[point * 2], xy[point * 2 + 1], xy[to], xy[to + 1], point, point + 1);
      }
    }
    this.records[(this.count - 1) * PIECE.stride + PIECE.follower] = firstPiece;
  }

  private add(ax: number, ay: number, bx: number, by: number, first: number, end: number): void {
    const { records } = this;
    const piece = this.count++ * PIECE.stride;
    const minX = lesser(ax, bx);
    const minY = lesser(ay, by);
    records[piece + PIECE.minX] = minX;
    records[piece + PIECE.minY] = minY;
    records[piece + PIECE.maxX] = ax + bx - minX;
    records[piece + PIECE.maxY] = ay + by - minY;
    records[piece + PIECE.first] = first;
    records[piece + PIECE.end] = end;
    records[piece + PIECE.follower] = piece + PIECE.stride;
    this.climb += ay + by - 2 * minY;
  }
}
