import type { Geometry, Position } from 'geojson';
import { UserError } from '../../common/errors.js';
import { featureTooLarge, MAX_FEATURE_BYTES, MAX_NESTING, tooDeep } from '../limits.js';
import { checkRoomToDecode } from '../room.js';
import { pointAt, Shape, ShapeMaker, unknownShape } from './shapes.js';

// PostGIS sets flags in the type, where ISO adds thousands to it.
const HAS_Z = 0x80000000;
const HAS_M = 0x40000000;
const HAS_SRID = 0x20000000;
const ISO_EXTRA_DIMENSIONS = [0, 1, 1, 2];

const SMALLEST_GEOMETRY_BYTES = 9;

/**
 * Decodes WKB, in its ISO or its PostGIS form, into two dimensions and straight segments. An empty
 * geometry gives null. `onSrid` hears of an embedded SRID.
 */
export function parseWkb(bytes: Uint8Array, onSrid?: (srid: number) => void): Geometry | null {
  if (bytes.length > MAX_FEATURE_BYTES) throw featureTooLarge();
  checkRoomToDecode(bytes.length);
  return new WkbParser(bytes, onSrid).geometry(0);
}

class WkbParser extends ShapeMaker {
  private readonly view: DataView;
  private at = 0;
  private littleEndian = true;
  private positionBytes = 16;

  constructor(
    bytes: Uint8Array,
    private readonly onSrid?: (srid: number) => void,
  ) {
    super();
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  geometry(depth: number): Geometry | null {
    if (depth > MAX_NESTING) throw tooDeep();
    const shape = this.header();
    if (shape === Shape.Point) return pointAt(this.position());
    if (shape === Shape.LineString || shape === Shape.CircularString) {
      return this.curve(shape, this.positions());
    }
    const hasRings = shape === Shape.Polygon || shape === Shape.Triangle;
    const parts: (Geometry | null)[] = [];
    for (let left = this.count(hasRings ? 4 : SMALLEST_GEOMETRY_BYTES); left > 0; left--) {
      parts.push(
        hasRings ? this.curve(Shape.LineString, this.positions()) : this.geometry(depth + 1),
      );
    }
    return this.combine(shape, parts);
  }

  private header(): number {
    const order = this.view.getUint8(this.take(1));
    if (order > 1) throw damaged();
    this.littleEndian = order === 1;
    const type = this.integer();
    const code = type & ~(HAS_Z | HAS_M | HAS_SRID);
    const shape = code % 1000;
    if (code >= 4000 || shape < Shape.Point || shape > Shape.Triangle) throw unknownShape(code);
    const flagged = (type & HAS_Z ? 1 : 0) + (type & HAS_M ? 1 : 0);
    this.positionBytes = 8 * (2 + (flagged || ISO_EXTRA_DIMENSIONS[Math.floor(code / 1000)]));
    if (type & HAS_SRID) {
      const srid = this.integer();
      this.onSrid?.(srid);
    }
    return shape;
  }

  private positions(): Position[] {
    const positions: Position[] = [];
    for (let left = this.count(this.positionBytes); left > 0; left--)
      positions.push(this.position());
    return positions;
  }

  private position(): Position {
    const { view, littleEndian } = this;
    const at = this.take(this.positionBytes);
    return [view.getFloat64(at, littleEndian), view.getFloat64(at + 8, littleEndian)];
  }

  /** A number of items, which must fit in what is left. */
  private count(itemBytes: number): number {
    const count = this.integer();
    if (count * itemBytes > this.view.byteLength - this.at) throw damaged();
    return count;
  }

  private integer(): number {
    return this.view.getUint32(this.take(4), this.littleEndian);
  }

  private take(length: number): number {
    if ((this.at += length) > this.view.byteLength) throw damaged();
    return this.at - length;
  }
}

function damaged(): UserError {
  return new UserError('the geometry is not valid WKB: it is cut off or damaged');
}
