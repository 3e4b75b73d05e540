/** Keeps a live layer's snapshots in step with its store. Tiles may be cut from them meanwhile. */
import type { BuildSettings, LayerSnapshot } from '../common/layer.js';
import { coarsen, packBoxes, type TimedBox } from '../common/live/boxes.js';
import { numberWithKey } from '../common/live/keys.js';
import {
  type Additions,
  type AppliedChanges,
  type ApplyInput,
  type BuildRules,
  type Built,
  FULL_SNAPSHOT_BYTES,
  type Retired,
} from '../common/live/tasks.js';
import type { Lines } from '../common/live/write.js';
import { type Box, boxToBounds } from '../common/mercator.js';
import { isWholeId } from '../common/values.js';
import { matchProperties } from '../query/match.js';
import { SnapshotBuilder } from '../snapshot/builder.js';
import { boxOf } from '../snapshot/geometry.js';
import { openSnapshot } from '../snapshot/view.js';
import { parseStored } from './feature-text.js';
import { readStoredInOrder, type StoredLine } from './lines.js';

/** Smaller snapshots are copied with each task, which costs less than freeing shared memory does. */
const MAX_UNSHARED_BYTES = 16_384;
/** Bounds what one step costs the request thread. Past it, neighbouring boxes are joined. */
const MAX_BOXES = 8192;
const MAX_OUTLINE_BOXES = 32;

/** Makes snapshots of stored lines, starting another whenever one is full. */
class Assembly {
  private builder: SnapshotBuilder;
  private readonly result: Additions = { added: [], wholeIds: 0 };
  private readonly matches: ((properties: Record<string, unknown>) => boolean) | undefined;
  private bytes = 0;

  constructor(private readonly rules: BuildRules) {
    this.builder = new SnapshotBuilder(rules.build);
    this.matches = rules.filter && matchProperties(rules.filter);
  }

  /** Returns the feature's box, which the next call overwrites, unless it stays off the map. */
  add({ feature: text, serial }: StoredLine): Box | undefined {
    if (!text) return undefined;
    const feature = parseStored(text);
    if (this.matches && !this.matches(feature.properties ?? {})) return undefined;
    if (this.bytes > FULL_SNAPSHOT_BYTES) {
      this.finish();
      this.builder = new SnapshotBuilder(this.rules.build);
    }
    if (!this.builder.add(feature, serial)) return undefined;
    this.bytes += text.length;
    if (isWholeId(feature.id)) this.result.wholeIds++;
    return this.builder.lastBox;
  }

  /** Takes the features that are there at a tick. */
  copy(snapshot: LayerSnapshot, tick: number): void {
    const view = openSnapshot(snapshot);
    for (let feature = 0; feature < view.featureCount; feature++) {
      if (!isThere(snapshot, feature, tick)) continue;
      this.builder.copy(view, feature);
      this.bytes += snapshot.byteLength / view.featureCount;
    }
  }

  finish(): Additions {
    if (this.bytes > 0) {
      this.result.added.push(this.builder.finish({ shared: this.bytes > MAX_UNSHARED_BYTES }));
    }
    this.bytes = 0;
    return this.result;
  }
}

function isThere({ retiredAt }: LayerSnapshot, feature: number, tick: number): boolean {
  return !retiredAt || retiredAt[feature] === 0 || retiredAt[feature] > tick;
}

function newRetiredAt(featureCount: number, shared = true): Uint32Array {
  const bytes = featureCount * Uint32Array.BYTES_PER_ELEMENT;
  return new Uint32Array(shared ? new SharedArrayBuffer(bytes) : new ArrayBuffer(bytes));
}

export function buildLayer({ chunks, ...rules }: BuildRules & { chunks: Lines[] }): Additions {
  const assembly = new Assembly(rules);
  for (const line of readStoredInOrder(chunks)) assembly.add(line);
  return assembly.finish();
}

/** Retires what the lines replace, as of `tick`, and makes a snapshot of what they bring. */
export function applyChanges(input: ApplyInput): AppliedChanges {
  const { chunks, snapshots, absorb, tick } = input;
  const latest = new Map<string, StoredLine>();
  for (const line of readStoredInOrder(chunks)) {
    latest.delete(line.key);
    latest.set(line.key, line);
  }

  const kept = snapshots.length - absorb;
  const views = snapshots.map(openSnapshot);
  const retired: Retired[] = snapshots.map(() => ({ count: 0 }));
  const boxes: TimedBox[] = [];
  const note = ({ minX, minY, maxX, maxY }: Box): number =>
    boxes.push({ minX, minY, maxX, maxY, at: 0 });
  let lostWholeIds = 0;
  for (const key of latest.keys()) {
    const number = numberWithKey(key);
    for (let index = snapshots.length - 1; index >= 0; index--) {
      const [snapshot, view] = [snapshots[index], views[index]];
      let feature = number === undefined ? -1 : view.findById(number);
      if (feature < 0) feature = view.findById(key);
      if (feature < 0) continue;
      // Its older forms were retired when this one came.
      if (!isThere(snapshot, feature, tick)) break;
      snapshot.retiredAt ??= retired[index].retiredAt = newRetiredAt(
        view.featureCount,
        index < kept,
      );
      snapshot.retiredAt[feature] = tick;
      retired[index].count++;
      if (isWholeId(view.idOf(feature))) lostWholeIds++;
      note(boxOf(view, feature));
      break;
    }
  }

  const assembly = new Assembly(input);
  for (const snapshot of snapshots.slice(kept)) assembly.copy(snapshot, tick);
  for (const line of latest.values()) {
    const box = assembly.add(line);
    if (box) note(box);
  }
  const { added, wholeIds } = assembly.finish();
  const changed = coarsen(boxes, MAX_BOXES);
  return {
    added,
    wholeIds: wholeIds - lostWholeIds,
    retired: retired.slice(0, kept),
    boxes: packBoxes(changed),
    outline: coarsen(changed, MAX_OUTLINE_BOXES).map(boxToBounds),
  };
}

interface Merge {
  snapshots: LayerSnapshot[];
  tick: number;
}

/** One snapshot of the features that are there at `tick`, in their order, unless there are none. */
export function mergeSnapshots(input: Merge & { build: BuildSettings }): Built | undefined {
  const assembly = new Assembly(input);
  for (const snapshot of input.snapshots) assembly.copy(snapshot, input.tick);
  return assembly.finish().added[0];
}

/** Finds, for a merged snapshot, the features that were retired while it was being made. */
export function retiredDuringMerge(input: Merge & { featureCount: number }): Uint32Array {
  const merged = newRetiredAt(input.featureCount);
  let next = 0;
  for (const snapshot of input.snapshots) {
    const { retiredAt } = snapshot;
    if (!retiredAt) next += openSnapshot(snapshot).featureCount;
    for (let feature = 0; retiredAt && feature < retiredAt.length; feature++) {
      if (isThere(snapshot, feature, input.tick)) merged[next++] = retiredAt[feature];
    }
  }
  return merged;
}
