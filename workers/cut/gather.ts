import { middle } from '../geometry/grid-rank.js';
import type { RarePoints } from '../query/matcher.js';
import { levelOfSize } from '../snapshot/bands.js';
import {
  ENTRY,
  HOLE,
  IS_FIRST_PART,
  KIND_MASK,
  LEVEL_SHIFT,
  POINT,
  SHELL,
} from '../snapshot/layout.js';
import type { OpenBand } from '../snapshot/view.js';
import { CANDIDATE, Candidates, IS_SPECK } from './candidates.js';
import { checkDeadline } from './deadline.js';
import { REACH } from './marks.js';
import { type CutRequest, PIXEL_DEPTH, type Scan } from './request.js';

// The least that MVT can spend. A tile is only ever given up unseen if it cannot fit even so.
const LEAST_FEATURE_BYTES = 6;
/** For a point, a line and a ring. */
const LEAST_PART_BYTES = [2, 6, 9];
/** A band that overfills the tile is not needed if those before it offer a choice this rich. */
const BYTES_PER_CANDIDATE = 20;
/** So many candidates are cheap to hold, and let thinning choose well under any budget. */
const PLENTY = 20_000;
/** More than a tile has pixels: only parts that lie on top of each other fill a band so. */
const HEAP = 400_000;
const PIXELS = 2 ** PIXEL_DEPTH;

const candidates = new Candidates();
/** For each kind and pixel, the highest weight among its candidates. */
let pixelWeights: Float64Array | undefined;

/** Finds the parts that may show in a tile. The next call overwrites the result. */
export function gather(request: CutRequest): Candidates {
  candidates.clear();
  const pixelLevel = request.address.z + request.pixelDepth;
  const sizeLevel = levelOfSize(request.speckSize);
  function walk(scan: number, bands: (OpenBand | RarePoints)[], lastLevel: number): void {
    if (bands.length > 0) new BandWalk(request, scan, pixelLevel).walk(bands, lastLevel);
  }
  request.scans.forEach(({ view, admits, rarePoints }, scan) => {
    if (!request.hasClusters) walk(scan, rarePoints ? [rarePoints] : view.pointBands, Infinity);
    walk(scan, view.shapeBands, admits ? Infinity : Math.max(pixelLevel, sizeLevel));
    walk(scan, view.holeBands, sizeLevel);
  });
  return candidates;
}

/**
 * Searches bands from coarse to fine. Each band only adds detail between the parts of those before
 * it, so the walk can stop once the detail is too fine to see, or the tile is sure to be over budget.
 * That does not hold if some features are unwanted: one of them may have won a cell from a wanted one.
 * Then every band is searched, and past a point only what betters its pixel is kept.
 */
class BandWalk {
  private readonly scan: Scan;
  private firstEntry = 0;
  private found = 0;
  private leastBytes = 0;
  private isDispensable = false;
  private hasPixels = false;

  constructor(
    private readonly request: CutRequest,
    private readonly scanNumber: number,
    private readonly pixelLevel: number,
  ) {
    this.scan = request.scans[scanNumber];
  }

  walk(bands: (OpenBand | RarePoints)[], lastLevel: number): void {
    const { minX, minY, maxX, maxY } = this.scan.window;
    const visit = (item: number, x0: number, y0: number, x1: number, y1: number): void =>
      this.visit(item, x0, y0, x1, y1);
    for (const { level, firstEntry, tree } of bands) {
      if (level > lastLevel) break;
      if (this.found > PLENTY) checkDeadline();
      const { count, speckCount } = candidates;
      this.firstEntry = firstEntry;
      this.isDispensable =
        !this.scan.admits &&
        this.found > Math.max(PLENTY, this.request.budget / BYTES_PER_CANDIDATE);
      if (!this.isDispensable || !this.isOverfull()) tree.search(minX, minY, maxX, maxY, visit);
      if (this.isDispensable && this.isOverfull()) {
        // Part of a band would favour one side of the tile.
        candidates.count = count;
        candidates.speckCount = speckCount;
        candidates.passOver(bands === this.scan.view.shapeBands ? level - 1 : Infinity);
        break;
      }
    }
    candidates.leastShapeBytes += this.leastBytes;
  }

  private isOverfull(): boolean {
    return this.found > PLENTY && this.leastBytes > this.request.budget;
  }

  private visit(item: number, minX: number, minY: number, maxX: number, maxY: number): void {
    if (this.isDispensable && this.isOverfull()) return;
    const { view, window, admits, firstPart } = this.scan;
    const { entries } = view.sections;
    const entry = (this.firstEntry + item) * ENTRY.stride;
    if (admits && !admits(entries[entry + ENTRY.feature])) return;

    const traits = entries[entry + ENTRY.traits];
    const kind = traits & KIND_MASK;
    const size = view.entryFloats[entry + ENTRY.size];
    const weight = view.entryDoubles[(entry + ENTRY.weight) >> 1];
    const isSpeck = kind !== POINT && size < this.request.speckSize;
    const isSifted =
      this.found > (admits ? PLENTY : HEAP) && kind !== HOLE && (isSpeck || this.isOverfull());
    if (isSpeck || isSifted) {
      const { extent } = this.request;
      const x = ((middle(minX, maxX) - window.originX) * window.scale) / extent;
      const y = ((middle(minY, maxY) - window.originY) * window.scale) / extent;
      if (isSpeck && (kind === HOLE || !this.mayMark(kind, x, y, size))) return;
      if (isSifted && !this.bettersPixel(kind, x, y, weight)) {
        if (!isSpeck) candidates.passOver(kind === SHELL ? this.pixelLevel : Infinity);
        return;
      }
    }

    const isInside =
      minX >= window.minX && minY >= window.minY && maxX <= window.maxX && maxY <= window.maxY;
    const record = candidates.add(weight);
    const { records } = candidates;
    records[record + CANDIDATE.key] =
      (firstPart + entries[entry + ENTRY.part]) * 2 + (isInside ? 1 : 0);
    records[record + CANDIDATE.scan] = this.scanNumber;
    records[record + CANDIDATE.traits] = isSpeck ? traits | IS_SPECK : traits;
    records[record + CANDIDATE.minX] = minX;
    records[record + CANDIDATE.minY] = minY;
    records[record + CANDIDATE.maxX] = maxX;
    records[record + CANDIDATE.maxY] = maxY;
    candidates.floats[record + CANDIDATE.size] = size;
    this.tally(traits, isSpeck, isInside);
  }

  private tally(traits: number, isSpeck: boolean, isInside: boolean): void {
    const kind = traits & KIND_MASK;
    const isFirst = (traits & IS_FIRST_PART) !== 0;
    this.found++;
    if (isSpeck) {
      candidates.speckCount++;
      const winsPixel = traits >> LEVEL_SHIFT <= this.pixelLevel;
      if (isFirst && winsPixel)
        candidates.leastMarkBytes += LEAST_FEATURE_BYTES + LEAST_PART_BYTES[kind];
    } else if (isInside && kind !== HOLE) {
      this.leastBytes += LEAST_PART_BYTES[kind];
      if (isFirst) this.leastBytes += LEAST_FEATURE_BYTES;
    }
  }

  /** A mark fills a cell of the tile itself. With a wide tolerance, a polygon may reach in for one. */
  private mayMark(kind: number, x: number, y: number, size: number): boolean {
    if (x >= 0 && x < 1 && y >= 0 && y < 1) return true;
    const { extent, unit } = this.request;
    const reach = size / (2 * extent * unit) - REACH / PIXELS;
    return kind === SHELL && Math.max(-x, x - 1, -y, y - 1) < reach;
  }

  /** `x` and `y` run from 0 to 1 across the tile. */
  private bettersPixel(kind: number, x: number, y: number, weight: number): boolean {
    pixelWeights ??= new Float64Array(HOLE * PIXELS * PIXELS);
    if (!this.hasPixels) pixelWeights.fill(-Infinity);
    this.hasPixels = true;
    const column = Math.min(Math.max((x * PIXELS) | 0, 0), PIXELS - 1);
    const row = Math.min(Math.max((y * PIXELS) | 0, 0), PIXELS - 1);
    const pixel = (kind * PIXELS + row) * PIXELS + column;
    if (weight <= pixelWeights[pixel]) return false;
    pixelWeights[pixel] = weight;
    return true;
  }
}
