import type { Geometry, Position } from 'geojson';
import { UserError } from '../../common/errors.js';
import { MAX_NESTING, tooDeep } from '../limits.js';
import { pointAt, Shape, ShapeMaker } from './shapes.js';

const SHAPES = new Map<string, number>(
  Object.entries(Shape).map(([name, shape]) => [name.toUpperCase(), shape]),
);

const TAG = new RegExp(`\\s*(${[...SHAPES.keys()].join('|')})\\s*(?:ZM|Z|M)?\\b`, 'iy');
const SRID = /\s*SRID=(-?\d+)\s*;/iy;
const EMPTY = /\s*EMPTY\b/iy;
const START = new RegExp(`^(?:${SRID.source})?${TAG.source}\\s*(?:\\(|EMPTY\\b)`, 'i');

/** What a part is if it has no tag of its own; a LineString unless listed. */
const PART_SHAPES = new Map<number, number>([
  [Shape.MultiPoint, Shape.Point],
  [Shape.MultiPolygon, Shape.Polygon],
  [Shape.MultiSurface, Shape.Polygon],
  [Shape.PolyhedralSurface, Shape.Polygon],
  [Shape.Tin, Shape.Polygon],
]);

const [SPACE, OPEN, CLOSE, COMMA, MINUS, POINT, ZERO] = [...' (),-.0'].map((c) => c.charCodeAt(0));
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

export function looksLikeWkt(text: string): boolean {
  return START.test(text);
}

/** As `parseWkb`, for WKT and PostGIS's EWKT in any case. */
export function parseWkt(text: string, onSrid?: (srid: number) => void): Geometry | null {
  return new WktParser(text).parse(onSrid);
}

class WktParser extends ShapeMaker {
  private at = 0;

  constructor(private readonly text: string) {
    super();
  }

  parse(onSrid?: (srid: number) => void): Geometry | null {
    const srid = this.match(SRID);
    if (srid) onSrid?.(Number(srid[1]));
    const geometry = this.geometry(undefined, 0);
    if (!Number.isNaN(this.peek())) throw this.expected('the end');
    return geometry;
  }

  private geometry(untagged: number | undefined, depth: number): Geometry | null {
    if (depth > MAX_NESTING) throw tooDeep();
    const tag = this.peek() === OPEN ? null : this.match(TAG);
    const shape = tag ? SHAPES.get(tag[1].toUpperCase()) : untagged;
    if (shape === undefined) throw this.expected('a type such as POINT or POLYGON');
    if (!this.skip(OPEN)) {
      if (this.match(EMPTY)) return null;
      // The points of a MULTIPOINT need no brackets.
      if (shape === Shape.Point && !tag) return pointAt(this.position());
      throw this.expected('"("');
    }
    const geometry = this.body(shape, depth);
    if (!this.skip(CLOSE)) throw this.expected('")"');
    return geometry;
  }

  private body(shape: number, depth: number): Geometry | null {
    if (shape === Shape.Point) return pointAt(this.position());
    if (shape === Shape.LineString || shape === Shape.CircularString) {
      const positions: Position[] = [];
      do positions.push(this.position());
      while (this.skip(COMMA));
      return this.curve(shape, positions);
    }
    const isCollection = shape === Shape.GeometryCollection;
    const untagged = isCollection ? undefined : (PART_SHAPES.get(shape) ?? Shape.LineString);
    const parts: (Geometry | null)[] = [];
    do parts.push(this.geometry(untagged, depth + 1));
    while (this.skip(COMMA));
    return this.combine(shape, parts);
  }

  private position(): Position {
    const position = [this.number(), this.number()];
    for (let extra = 0; extra < 2 && this.peek() > COMMA; extra++) this.number(true);
    return position;
  }

  /** Sums plain digits itself while that is exact, which is several times faster than `Number`. */
  private number(mayBeNaN = false): number {
    const { text } = this;
    const isNegative = this.peek() === MINUS;
    const start = this.at;
    let at = isNegative ? start + 1 : start;
    let digits = 0;
    let point = -1;
    let isPlain = true;
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code >= ZERO && code <= ZERO + 9) digits = digits * 10 + (code - ZERO);
      else if (code === POINT && point < 0) point = at;
      else if (code <= SPACE || code === COMMA || code === CLOSE) break;
      else isPlain = false;
    }
    const decimals = point < 0 ? 0 : at - point - 1;
    const isExact = isPlain && digits > 0 && digits < 2 ** 53 && decimals < POWERS_OF_TEN.length;
    const value = isExact
      ? (isNegative ? -digits : digits) / POWERS_OF_TEN[decimals]
      : Number(text.slice(start, at));
    if (at === start || !(mayBeNaN || Number.isFinite(value))) throw this.expected('a number');
    this.at = at;
    return value;
  }

  /** The next character that is not a space; NaN at the end. */
  private peek(): number {
    while (this.at < this.text.length) {
      const code = this.text.charCodeAt(this.at);
      if (code > SPACE) return code;
      this.at++;
    }
    return NaN;
  }

  private skip(code: number): boolean {
    if (this.peek() !== code) return false;
    this.at++;
    return true;
  }

  private match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.text);
    if (match) this.at = pattern.lastIndex;
    return match;
  }

  private expected(what: string): UserError {
    const rest = this.text.slice(this.at, this.at + 20);
    // A spreadsheet cuts a cell off at 32,767 characters.
    if (!rest)
      return new UserError('the WKT is cut off; export it again, not through a spreadsheet');
    return new UserError(`not valid WKT: expected ${what} at ${JSON.stringify(rest)}`);
  }
}
