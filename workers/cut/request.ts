import type { Selection } from '../common/filter/tree.js';
import type { Layer, LayerSnapshot } from '../common/layer.js';
import { type Box, sideAt, type TileAddress, tileBox, worldShifts } from '../common/mercator.js';
import { matcherFor } from '../query/match.js';
import type { Matcher, RarePoints } from '../query/matcher.js';
import { Window } from '../snapshot/trace.js';
import { openSnapshot, type SnapshotView } from '../snapshot/view.js';

/** Maps draw a tile 512 pixels wide, so a pixel is a cell of the grid this many levels below it. */
export const PIXEL_DEPTH = 9;
/** At the top zoom, only what rounding would move anyway is simplified. */
const TOP_TOLERANCE = 0.5;

export type Admits = (feature: number) => boolean;

/** One look at one snapshot. Beside 180° a tile takes a second look, at the other edge of the world. */
export interface Scan {
  view: SnapshotView;
  window: Window;
  isShifted: boolean;
  /** Absent if every feature is wanted, and so the ranks stored in the snapshot hold. */
  admits: Admits | undefined;
  /** Stands in for the point bands if the filter is known to match few of their points. */
  rarePoints: RarePoints | undefined;
  /** Parts, keys and values are numbered on from one scan to the next. */
  firstPart: number;
  firstKey: number;
  firstValue: number;
}

/** What a tile is to be cut from and how: the same for every stage, and for every try. */
export class CutRequest {
  readonly layerName: string;
  readonly extent: number;
  /** The tile with its buffer, in tile units. */
  readonly clipBox: Box;
  /** World units in a tile unit. */
  readonly unit: number;
  /** In tile units. */
  readonly tolerance: number;
  /** Lines and rings below this size, in world units, are specks: they only leave marks. */
  readonly speckSize: number;
  readonly pixelDepth: number;
  readonly budget: number;
  readonly hasClusters: boolean;
  readonly fields: ReadonlySet<string> | undefined;
  /** Whether serial numbers stand in for ids. */
  readonly isNumbered: boolean;
  readonly scans: Scan[] = [];
  keyCount = 0;
  valueCount = 0;

  constructor(
    layer: Layer,
    readonly address: TileAddress,
    { filter, fields }: Selection,
  ) {
    const { extent, buffer, tolerance, maxzoom, maxTileSize, clusterMaxzoom } = layer.settings;
    const isTop = address.z >= maxzoom;
    this.layerName = layer.name;
    this.extent = extent;
    this.clipBox = { minX: -buffer, minY: -buffer, maxX: extent + buffer, maxY: extent + buffer };
    this.unit = sideAt(address.z) / extent;
    this.tolerance = isTop ? Math.min(tolerance, TOP_TOLERANCE) : tolerance;
    this.speckSize = isTop ? 0 : tolerance * this.unit;
    this.pixelDepth = Math.min(PIXEL_DEPTH, 31 - Math.clz32(extent));
    this.budget = isTop || maxTileSize === 0 ? Infinity : maxTileSize;
    this.hasClusters = !isTop && address.z <= (clusterMaxzoom ?? -1);
    this.fields = fields && new Set(fields);

    const views = layer.snapshots.map(openSnapshot);
    const box = tileBox(address, buffer / extent);
    const matchers = views.map((view) => filter && matcherFor(filter, view, box));
    const tests = matchers.map((matcher, i) =>
      both(isCurrent(layer.snapshots[i], layer.version), matcher?.matches),
    );
    this.isNumbered = layer.isNumbered ?? !views.some((view) => view.hasWholeIds);
    this.addScans(views, tests, matchers, box);
  }

  private addScans(
    views: SnapshotView[],
    tests: (Admits | undefined)[],
    matchers: (Matcher | undefined)[],
    box: Box,
  ): void {
    const origin = tileBox(this.address);
    let firstPart = 0;
    for (const shift of worldShifts(box)) {
      const window = new Window(
        box.minX - shift,
        box.minY,
        box.maxX - shift,
        box.maxY,
        origin.minX - shift,
        origin.minY,
        1 / this.unit,
      );
      this.keyCount = this.valueCount = 0;
      for (let i = 0; i < views.length; i++) {
        const view = views[i];
        this.scans.push({
          view,
          window,
          isShifted: shift !== 0,
          admits: tests[i],
          rarePoints: matchers[i]?.rarePoints,
          firstPart,
          firstKey: this.keyCount,
          firstValue: this.valueCount,
        });
        firstPart += view.partCount;
        this.keyCount += view.keys.length;
        this.valueCount += view.valueCount;
      }
    }
  }
}

/** Tests that a feature has not been replaced or deleted by the given version. */
export function isCurrent({ retiredAt }: LayerSnapshot, version: number): Admits | undefined {
  return retiredAt && ((feature) => retiredAt[feature] === 0 || retiredAt[feature] > version);
}

export function both(first: Admits | undefined, second: Admits | undefined): Admits | undefined {
  return first && second ? (feature) => first(feature) && second(feature) : (first ?? second);
}
