import Flatbush from 'flatbush';
import { LRUCache } from 'lru-cache';
import { PbfReader } from 'pbf';
import type { FeatureId, Snapshot, Value } from '../common/layer.js';
import type { Box } from '../common/mercator.js';
import { hashId } from './id-index.js';
import {
  asDoubles,
  asFloats,
  type Band,
  type Contents,
  CROWD,
  ENTRY,
  FEATURE,
  HAS_TAG_ID,
  HAS_WHOLE_ID,
  ID_TAG_IS_ADDED,
  PART,
  readSections,
  type Sections,
} from './layout.js';
import { readValue } from './values.js';

export interface OpenBand extends Band {
  tree: Flatbush;
}

/** Read-only access to a snapshot. Features are numbered from 0 in the order of adding. */
export class SnapshotView {
  readonly sections: Sections;
  readonly featureCount: number;
  readonly partCount: number;
  readonly valueCount: number;
  readonly keys: readonly string[];
  readonly hasWholeIds: boolean;
  readonly heaviestProperties: number;
  readonly pointBands: OpenBand[];
  readonly shapeBands: OpenBand[];
  readonly holeBands: OpenBand[];
  readonly allBands: OpenBand[];
  /** The `vertices` and `entries` sections again, for their fields that are not integers. */
  readonly vertexFloats: Float32Array;
  readonly entryFloats: Float32Array;
  readonly entryDoubles: Float64Array;
  /** `valueBytes` and what follows it, so that a read of four bytes may pass its end. */
  readonly valueWords: DataView;
  private readonly values: PbfReader;
  private crowdRecords: Map<number, number> | undefined;

  constructor(buffer: ArrayBufferLike) {
    const sections = (this.sections = readSections(buffer));
    const contents = JSON.parse(Buffer.from(sections.contents).toString()) as Contents;
    const open = ({ level, firstEntry, treeOffset }: Band): OpenBand => {
      const tree = Flatbush.from(buffer, sections.trees.byteOffset + treeOffset);
      return { level, firstEntry, treeOffset, tree };
    };
    this.featureCount = sections.ids.length;
    this.partCount = this.firstPartOf(this.featureCount);
    this.valueCount = sections.valueIsJson.length;
    this.keys = contents.keys;
    this.hasWholeIds = contents.hasWholeIds;
    this.heaviestProperties = contents.heaviestProperties;
    this.pointBands = contents.pointBands.map(open);
    this.shapeBands = contents.shapeBands.map(open);
    this.holeBands = contents.holeBands.map(open);
    this.allBands = [...this.pointBands, ...this.shapeBands, ...this.holeBands];
    this.vertexFloats = asFloats(sections.vertices);
    this.entryFloats = asFloats(sections.entries);
    this.entryDoubles = asDoubles(sections.entries);
    this.valueWords = new DataView(buffer, sections.valueBytes.byteOffset);
    this.values = new PbfReader(sections.valueBytes);
  }

  flagsOf(feature: number): number {
    return this.sections.features[feature * FEATURE.stride + FEATURE.flags];
  }

  /** A feature's tags lie in `sections.tags` from here up to the first tag of the next feature. */
  firstTagOf(feature: number): number {
    return this.sections.features[feature * FEATURE.stride + FEATURE.firstTag];
  }

  firstPartOf(feature: number): number {
    return this.sections.features[feature * FEATURE.stride + FEATURE.firstPart];
  }

  kindOf(part: number): number {
    return this.sections.parts[part * PART.stride + PART.kind];
  }

  featureOf(part: number): number {
    return this.sections.parts[part * PART.stride + PART.feature];
  }

  /** The id that the feature came with. Without a whole one, `sections.ids` has its serial number. */
  idOf(feature: number): FeatureId | undefined {
    const flags = this.flagsOf(feature);
    if (flags & HAS_WHOLE_ID) return this.sections.ids[feature];
    if (!(flags & HAS_TAG_ID)) return undefined;
    return this.valueAt(this.sections.tags[this.firstTagOf(feature) + 1]) as FeatureId;
  }

  /** The first feature with this id, or -1. The number 7 and the text "7" are different ids. */
  findById(id: FeatureId): number {
    const { idSlots } = this.sections;
    const mask = idSlots.length - 1;
    for (let slot = hashId(id) & mask; idSlots[slot] !== 0; slot = (slot + 1) & mask) {
      if (this.idOf(idSlots[slot] - 1) === id) return idSlots[slot] - 1;
    }
    return -1;
  }

  /** The number of the value that a feature has under `keys[key]`, or -1. */
  valueIndexOf(feature: number, key: number): number {
    const { tags } = this.sections;
    const end = this.firstTagOf(feature + 1);
    for (let at = this.firstTagOf(feature); at < end; at += 2) {
      if (tags[at] === key) return tags[at + 1];
    }
    return -1;
  }

  valueAt(number: number): Value {
    this.values.pos = this.sections.valueStarts[number];
    return readValue(this.values);
  }

  /** As the feature came: objects and arrays are whole again, and the id is not among them. */
  propertiesOf(feature: number): Record<string, unknown> {
    const { tags, valueIsJson } = this.sections;
    const start = this.firstTagOf(feature) + (this.flagsOf(feature) & ID_TAG_IS_ADDED ? 2 : 0);
    const properties: [string, unknown][] = [];
    for (let at = start; at < this.firstTagOf(feature + 1); at += 2) {
      const value = this.valueAt(tags[at + 1]);
      const isJson = valueIsJson[tags[at + 1]];
      properties.push([this.keys[tags[at]], isJson ? JSON.parse(value as string) : value]);
    }
    return Object.fromEntries(properties);
  }

  /** Visits, in no order, every part whose box meets the given one. */
  search(box: Box, visit: (feature: number, part: number) => void): void {
    const { entries } = this.sections;
    for (const { tree, firstEntry } of this.allBands) {
      tree.search(box.minX, box.minY, box.maxX, box.maxY, (item) => {
        const record = (firstEntry + item) * ENTRY.stride;
        visit(entries[record + ENTRY.feature], entries[record + ENTRY.part]);
      });
    }
  }

  /** Where a cell's CROWD record starts in `sections.crowds`, if it has one. */
  crowdIn(cell: number): number | undefined {
    if (!this.crowdRecords) {
      const { crowds } = this.sections;
      this.crowdRecords = new Map();
      for (let record = 0; record < crowds.length; record += CROWD.stride) {
        this.crowdRecords.set(crowds[record + CROWD.cell], record);
      }
    }
    return this.crowdRecords.get(cell);
  }
}

// A buffer arrives as a new object with each task, so views are kept by key. An unshared buffer is
// this thread's own copy, and counts in full.
const VIEW_BYTES = 16_384;
const views = new LRUCache<string, SnapshotView>({ maxSize: 1024 * VIEW_BYTES });

export function openSnapshot({ key, buffer }: Snapshot): SnapshotView {
  let view = views.get(key);
  if (!view) {
    view = new SnapshotView(buffer);
    const size = VIEW_BYTES + (buffer instanceof ArrayBuffer ? buffer.byteLength : 0);
    views.set(key, view, { size });
  }
  return view;
}

/** Lets go of every buffer, so that a collection can free the retired ones. */
export function forgetSnapshots(): void {
  views.clear();
}
