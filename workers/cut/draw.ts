import type { Box } from '../common/mercator.js';
import { clipLine, clipRing } from '../geometry/clip.js';
import { Polyline } from '../geometry/polyline.js';
import { HOLE, LINE, PART, POINT, SHELL } from '../snapshot/layout.js';
import { spanOf, trace } from '../snapshot/trace.js';
import { checkDeadline } from './deadline.js';
import type { LayerWriter } from './encode/layer-writer.js';
import { Paths } from './paths.js';
import { prefetchParts } from './prefetch.js';
import type { CutRequest, Scan } from './request.js';
import { addDiagonal, addLine, addPoint, addRectangle, addRing } from './round.js';
import { validPolygons } from './valid/index.js';

/**
 * However hard a tile is simplified, a part strays by at most this share of its own span. Rings get
 * less, since neighbours that stray apart open gaps.
 */
const MAX_LINE_ERROR = 1 / 12;
const MAX_RING_ERROR = 1 / 32;
/** Over budget, no part may have more points than the budget has bytes, divided by this. */
const BYTES_PER_POINT = 6;
const BATCH_PARTS = 128;

const polyline = new Polyline();
const paths = new Paths();
const addStretch = (stretch: Polyline): void => addLine(stretch, paths);

/**
 * Simplifies, clips, rounds, repairs and writes the parts with the given sorted keys. `hardTolerance`
 * is above the request's own if the tile is over budget. Stops once the budget is passed, and returns
 * the number of parts done.
 */
export function drawParts(
  request: CutRequest,
  keys: Int32Array,
  hardTolerance: number,
  writer: LayerWriter,
): number {
  const { scans, budget } = request;
  const pen = new Pen(request, hardTolerance, writer);
  let next = 0;
  for (const scan of scans) {
    const endKey = (scan.firstPart + scan.view.partCount) * 2;
    while (next < keys.length && keys[next] < endKey) {
      if (next > 0) {
        if (writer.byteLength() > budget) return next;
        checkDeadline();
      }
      let end = Math.min(next + BATCH_PARTS, keys.length);
      while (keys[end - 1] >= endKey) end--;
      prefetchParts(scan, keys, next, end);
      for (; next < end; next++) {
        pen.draw(scan, (keys[next] >> 1) - scan.firstPart, (keys[next] & 1) === 1);
      }
    }
    pen.endFeature(scan);
  }
  return next;
}

/** Collects the parts of one kind of one feature, and writes them as one feature of the tile. */
class Pen {
  private feature = -1;
  private kind = POINT;
  private shell = -1;
  /** A place in the tile that the feature is known to touch, or -1. */
  private spotX = -1;
  private spotY = -1;

  constructor(
    private readonly request: CutRequest,
    private readonly hardTolerance: number,
    private readonly writer: LayerWriter,
  ) {
    paths.clear();
  }

  draw(scan: Scan, part: number, isInside: boolean): void {
    const { parts } = scan.view.sections;
    const feature = parts[part * PART.stride + PART.feature];
    const kind = parts[part * PART.stride + PART.kind];
    if (kind === HOLE) {
      if (parts[part * PART.stride + PART.shell] !== this.shell) return;
    } else if (feature !== this.feature || kind !== this.kind) {
      this.endFeature(scan);
      this.feature = feature;
      this.kind = kind;
    }

    this.simplify(scan, part, kind, isInside);
    if (kind === POINT) return addPoint(polyline.coordinates[0], polyline.coordinates[1], paths);
    const { count } = paths;
    if (kind === LINE) {
      if (isInside) addLine(polyline, paths);
      else clipLine(polyline, this.request.clipBox, addStretch);
    } else {
      if (!isInside) clipRing(polyline, this.request.clipBox);
      if (addRing(polyline, kind === HOLE, paths) && kind === SHELL) this.shell = part;
    }
    if (kind === HOLE) return;
    if (paths.count === count) {
      if (this.findSpot(isInside)) this.addDot();
    } else if (kind === SHELL && this.spotX < 0) this.findSpot(isInside);
  }

  endFeature(scan: Scan): void {
    const { kind } = this;
    let geometry = kind === SHELL && paths.count > 0 ? validPolygons(paths) : paths;
    if (geometry.count === 0 && this.spotX >= 0) {
      (geometry = paths).clear();
      this.addDot();
    } else if (kind === SHELL && fillsBox(geometry, this.request.clipBox)) {
      // Clipping may start at any corner. Tiles inside a polygon should be the same bytes.
      const { minX, minY, maxX, maxY } = this.request.clipBox;
      (geometry = paths).clear();
      addRectangle(minX, minY, maxX, maxY, paths);
    }
    if (geometry.count > 0) this.writer.addFeature(scan, this.feature, kind, geometry);
    paths.clear();
    this.feature = this.shell = this.spotX = -1;
  }

  private simplify({ view, window }: Scan, part: number, kind: number, isInside: boolean): void {
    const { tolerance, unit, budget, extent } = this.request;
    if (this.hardTolerance === tolerance || kind === POINT) {
      return trace(view, part, window, tolerance * unit, isInside, polyline);
    }
    const allowed = spanOf(view, part) * (kind === LINE ? MAX_LINE_ERROR : MAX_RING_ERROR);
    let distance = Math.max(tolerance * unit, Math.min(this.hardTolerance * unit, allowed));
    for (; ; distance = Math.max(2 * distance, unit)) {
      trace(view, part, window, distance, isInside, polyline);
      if ((polyline.end / 2) * BYTES_PER_POINT <= budget || distance > 2 * extent * unit) return;
    }
  }

  /** Where rounding leaves nothing of a thin or tiny shape, the smallest one possible stands in. */
  private addDot(): void {
    const { spotX, spotY } = this;
    (this.kind === SHELL ? addRectangle : addDiagonal)(spotX, spotY, spotX + 1, spotY + 1, paths);
  }

  /** A point on the tile's edge counts only if clipping cannot have put it there. */
  private findSpot(isInside: boolean): boolean {
    const { coordinates, end } = polyline;
    const { extent } = this.request;
    for (let i = 0; i < end; i += 2) {
      const x = coordinates[i];
      const y = coordinates[i + 1];
      if (x < extent && y < extent && (isInside ? x >= 0 && y >= 0 : x > 0 && y > 0)) {
        this.spotX = x | 0;
        this.spotY = y | 0;
        return true;
      }
    }
    return false;
  }
}

/** Whether a valid polygon is the box itself. */
function fillsBox({ count, starts, coordinates }: Paths, { minX, minY, maxX, maxY }: Box): boolean {
  if (count !== 1 || starts[1] !== 8) return false;
  for (let at = 0; at < 8; at += 2) {
    if (coordinates[at] !== minX && coordinates[at] !== maxX) return false;
    if (coordinates[at + 1] !== minY && coordinates[at + 1] !== maxY) return false;
  }
  return true;
}
