import { randomUUID } from 'node:crypto';
import type { Geometry } from 'geojson';
import { UserError } from '../common/errors.js';
import {
  type BuildSettings,
  type FeatureId,
  GEOMETRY_KINDS,
  type Snapshot,
  type SnapshotSummary,
} from '../common/layer.js';
import { type Bounds, type Box, boxToBounds } from '../common/mercator.js';
import { isWholeId, toFeatureId, toValue } from '../common/values.js';
import { emptyBox, extendBox } from '../geometry/polyline.js';
import { bytesToAskFor, withLayerRoom } from './allocate.js';
import { indexParts } from './bands.js';
import { pathOf, roundDegrees } from './geometry.js';
import { indexIds } from './id-index.js';
import {
  type Contents,
  FEATURE,
  HAS_WHOLE_ID,
  IS_COLLECTION,
  IS_MULTI,
  MAX_SNAPSHOT_BYTES,
  type Sections,
  snapshotBytes,
  VERTEX,
  writeSections,
} from './layout.js';
import { PartBuilder } from './parts.js';
import { splitIntoParts } from './split.js';
import { type Properties, TagBuilder } from './tags.js';
import type { SnapshotView } from './view.js';

/** A GeoJSON feature in degrees. The builder checks it, so it may come straight from a parser. */
export interface InputFeature {
  id?: unknown;
  properties?: Properties | null;
  geometry?: Geometry | null;
}

const NO_PROPERTIES: Properties = {};
/** Below every priority, yet finite, so that differences of weights are never NaN. */
const NO_PRIORITY = -Number.MAX_VALUE;

/** Takes features one by one and makes a snapshot of them. After an error it is of no more use. */
export class SnapshotBuilder {
  private readonly parts = new PartBuilder();
  private readonly tags: TagBuilder;
  private readonly box = emptyBox();
  private features = new Int32Array(16 * FEATURE.stride);
  private ids = new Float64Array(16);
  private priorities = new Float64Array(0);
  private count = 0;
  private idCount = 0;
  private hasWholeIds = false;

  constructor(private readonly settings: BuildSettings = {}) {
    this.tags = new TagBuilder(settings.fields);
  }

  /** Around the feature that was added last. The object is reused. */
  get lastBox(): Box {
    return this.parts.featureBox;
  }

  /**
   * Returns false, and keeps nothing, if the feature has no geometry or an empty one. `serial` is
   * its id in tiles if the layer has no whole-number ids. Errors do not say which feature it was.
   */
  add(feature: InputFeature, serial = this.count + 1): boolean {
    const { parts, settings } = this;
    const properties = feature.properties ?? NO_PROPERTIES;
    if (typeof properties !== 'object' || (Array.isArray(properties) && properties.length > 0)) {
      throw new UserError('the properties must be an object or null');
    }
    if (feature.geometry === undefined || feature.geometry === null) return false;

    const firstPart = parts.count;
    this.beginFeature(settings.priority === undefined ? undefined : properties[settings.priority]);
    const flags = splitIntoParts(feature.geometry, parts);
    if (parts.count === firstPart) return false;
    const id = toFeatureId(settings.id === undefined ? feature.id : properties[settings.id]);
    this.endFeature(id, serial, properties, flags);
    return true;
  }

  /** Adds a feature of another snapshot that was built with the same settings. */
  copy(view: SnapshotView, feature: number): void {
    this.beginFeature(view.sections.priorities.at(feature));
    for (let part = view.firstPartOf(feature); part < view.firstPartOf(feature + 1); part++) {
      this.parts.add(view.kindOf(part), pathOf(view, part));
    }
    const flags = view.flagsOf(feature) & (IS_MULTI | IS_COLLECTION);
    const serial = view.sections.ids[feature];
    this.endFeature(view.idOf(feature), serial, view.propertiesOf(feature), flags);
  }

  /** Small, short-lived snapshots do better unshared: the collector does not weigh shared memory. */
  finish({ shared = true } = {}): { snapshot: Snapshot; summary: SnapshotSummary } {
    const sections = this.sections();
    const bytes = snapshotBytes(sections);
    if (bytes > MAX_SNAPSHOT_BYTES) {
      const size = (bytes / 2 ** 30).toFixed(1);
      throw new UserError(`the layer needs ${size} GiB, and one may take 4 GiB`, 'too-large');
    }
    const buffer = shared ? new SharedArrayBuffer(bytesToAskFor(bytes)) : new ArrayBuffer(bytes);
    writeSections(sections, buffer);
    return { snapshot: { key: randomUUID(), buffer, byteLength: bytes }, summary: this.summary() };
  }

  private beginFeature(priorityProperty: unknown): void {
    if (this.settings.priority === undefined) return this.parts.beginFeature(this.count, undefined);
    const value = toValue(priorityProperty);
    const priority = Number.isFinite(value) ? (value as number) : NO_PRIORITY;
    this.priorities = withLayerRoom(this.priorities, this.count + 1);
    this.priorities[this.count] = priority;
    this.parts.beginFeature(this.count, priority);
  }

  private endFeature(
    id: FeatureId | undefined,
    serial: number,
    properties: Properties,
    flags: number,
  ): void {
    const isWhole = isWholeId(id);
    flags |= this.tags.add(properties, isWhole ? undefined : id) | (isWhole ? HAS_WHOLE_ID : 0);
    if (id !== undefined) this.idCount++;
    this.hasWholeIds ||= isWhole;
    extendBox(this.box, this.parts.featureBox);

    this.ids = withLayerRoom(this.ids, this.count + 1);
    this.features = withLayerRoom(this.features, (this.count + 2) * FEATURE.stride);
    this.ids[this.count] = isWhole ? id : serial;
    this.features[this.count * FEATURE.stride + FEATURE.flags] = flags;
    const next = ++this.count * FEATURE.stride;
    this.features[next + FEATURE.firstPart] = this.parts.count;
    this.features[next + FEATURE.firstTag] = this.tags.end;
  }

  private sections(): Sections {
    const { parts, tags, hasWholeIds } = this;
    const { entries, trees, crowds, ...bands } = indexParts(parts);
    const keys = tags.fields.map(({ name }) => name);
    const { heaviestProperties } = tags;
    const contents: Contents = { keys, ...bands, hasWholeIds, heaviestProperties };
    const records = {
      features: this.features.subarray(0, (this.count + 1) * FEATURE.stride),
      ids: this.ids.subarray(0, this.count),
      priorities: this.priorities.subarray(0, this.count),
      tags: tags.tags.subarray(0, tags.end),
      ...tags.values.sections(),
    };
    return {
      ...records,
      entries,
      trees,
      crowds,
      contents: Buffer.from(JSON.stringify(contents)),
      idSlots: indexIds(records, this.idCount),
      parts: parts.records(),
      vertices: parts.vertices.subarray(0, parts.vertexCount * VERTEX.stride),
    };
  }

  private summary(): SnapshotSummary {
    return {
      featureCount: this.count,
      bounds: this.count > 0 ? (boxToBounds(this.box).map(roundDegrees) as Bounds) : null,
      kinds: GEOMETRY_KINDS.filter((_, kind) => this.parts.kindBits & (1 << kind)),
      fields: this.tags.fields,
      idFields: [...this.tags.idFields],
      hasWholeIds: this.hasWholeIds,
    };
  }
}
