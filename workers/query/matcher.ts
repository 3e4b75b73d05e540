import Flatbush from 'flatbush';
import type { Box } from '../common/mercator.js';
import { checkDeadline } from '../cut/deadline.js';
import { ENTRY, PART, VERTEX } from '../snapshot/layout.js';
import type { SnapshotView } from '../snapshot/view.js';
import { type Test, TRUE } from './evaluate.js';

const SHARE_BEFORE_SWEEP = 1 / 32;
const FEATURES_PER_DEADLINE_CHECK = 1024;
/** Below the count at which a cut starts to sift, so the order of finding them changes no tile. */
const MAX_RARE_POINTS = 16_384;
const MAX_RARE_SHARE = 1 / 8;

type Visit = (entry: number, minX: number, minY: number, maxX: number, maxY: number) => void;

/** A band of its own that holds only the points that match, numbered as the snapshot's entries. */
export interface RarePoints {
  level: 0;
  firstEntry: 0;
  tree: { search(minX: number, minY: number, maxX: number, maxY: number, visit: Visit): void };
}

/**
 * One filter on one snapshot. A cut meets features in order of place, which misses the processor's
 * cache at every one. For a task that asks about a fair share of the layer it is cheaper to sweep
 * them all in stored order, and that leaves a bit for each which later tasks use too.
 */
export class Matcher {
  /** Known after a sweep. */
  rarePoints: RarePoints | undefined;
  private bits: Int32Array | undefined;
  private asksLeft = 0;

  constructor(
    private readonly test: Test<number>,
    private readonly view: SnapshotView,
  ) {}

  beginTask(box?: Box): void {
    if (this.bits) return;
    this.asksLeft = Math.ceil(this.view.featureCount * SHARE_BEFORE_SWEEP);
    if (box && holdsAll(box, this.view)) this.sweep();
  }

  readonly matches = (feature: number): boolean => {
    if (this.bits || this.asksLeft-- <= 0) return hasBit(this.bits ?? this.sweep(), feature);
    if (this.asksLeft % FEATURES_PER_DEADLINE_CHECK === 0) checkDeadline();
    return this.test(feature) === TRUE;
  };

  private sweep(): Int32Array {
    const { test, view } = this;
    const { featureCount } = view;
    const bits = new Int32Array((featureCount >> 5) + 1);
    for (let feature = 0; feature < featureCount; feature++) {
      if (feature % FEATURES_PER_DEADLINE_CHECK === 0) checkDeadline();
      if (test(feature) === TRUE) bits[feature >> 5] |= 1 << feature;
    }
    this.rarePoints = indexIfRare(view, bits);
    return (this.bits = bits);
  }
}

function hasBit(bits: Int32Array, feature: number): boolean {
  return (bits[feature >> 5] & (1 << feature)) !== 0;
}

function holdsAll({ minX, minY, maxX, maxY }: Box, view: SnapshotView): boolean {
  const isHeld = ({ tree }: { tree: Flatbush }): boolean =>
    tree.minX >= minX && tree.minY >= minY && tree.maxX <= maxX && tree.maxY <= maxY;
  return view.allBands.every(isHeld);
}

function indexIfRare(view: SnapshotView, bits: Int32Array): RarePoints | undefined {
  const { entries, parts, vertices } = view.sections;
  // The entries of points come first.
  const pointCount = view.shapeBands.at(0)?.firstEntry ?? view.partCount;
  const limit = Math.min(MAX_RARE_POINTS, pointCount * MAX_RARE_SHARE);
  const found: number[] = [];
  for (let entry = 0; entry < pointCount; entry++) {
    if (!hasBit(bits, entries[entry * ENTRY.stride + ENTRY.feature])) continue;
    if (found.push(entry) > limit) return undefined;
  }

  // Flatbush cannot be empty.
  const index = found.length > 0 ? new Flatbush(found.length, undefined, Int32Array) : undefined;
  for (const entry of found) {
    const part = entries[entry * ENTRY.stride + ENTRY.part];
    const vertex = parts[part * PART.stride + PART.firstVertex] * VERTEX.stride;
    index?.add(vertices[vertex + VERTEX.x], vertices[vertex + VERTEX.y]);
  }
  index?.finish();
  const search: RarePoints['tree']['search'] = (minX, minY, maxX, maxY, visit) => {
    index?.search(minX, minY, maxX, maxY, (item, x, y) => visit(found[item], x, y, x, y));
  };
  return { level: 0, firstEntry: 0, tree: { search } };
}
