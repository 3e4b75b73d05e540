import { withRoom } from '../../common/grow.js';
import type { Value } from '../../common/layer.js';
import { HAS_TAG_ID, HAS_WHOLE_ID, POINT } from '../../snapshot/layout.js';
import type { Paths } from '../paths.js';
import type { CutRequest, Scan } from '../request.js';
import { maxCommandBytes, writeCommands } from './commands.js';
import { KeyTable } from './key-table.js';
import { ValueTable } from './value-table.js';
import { appendVarint, closeField, varintLength, writeLongVarint, writeVarint } from './varint.js';

// The first byte of each field of vector_tile.proto: its number, and a wire type of 0 or 2.
const TILE_LAYER = (3 << 3) | 2;
const LAYER_NAME = (1 << 3) | 2;
const LAYER_FEATURE = (2 << 3) | 2;
const LAYER_EXTENT = 5 << 3;
const LAYER_VERSION = 15 << 3;
const FEATURE_ID = 1 << 3;
const FEATURE_TAGS = (2 << 3) | 2;
const FEATURE_TYPE = 3 << 3;
const FEATURE_GEOMETRY = (4 << 3) | 2;

const MVT_VERSION = 2;
/** The layer's own tag and length go before it, once its length is known. */
const LAYER_START = 6;
/** More than the tags, lengths and id of a feature, or the header of a layer, can take. */
const FRAMING_BYTES = 48;
const MAX_VARINT_BYTES = 5;
const NOTHING = new Uint8Array(0);

// Reused from tile to tile.
let bytes = new Uint8Array(65_536);
const keys = new KeyTable();
const values = new ValueTable();
const utf8 = new TextEncoder();

/** Writes a tile of one layer. A new writer overwrites what the one before it wrote. */
export class LayerWriter {
  private end = LAYER_START;
  private readonly firstFeature: number;

  constructor(private readonly request: CutRequest) {
    keys.begin(request);
    values.begin(request);
    this.makeRoom(FRAMING_BYTES + request.layerName.length * 3);
    let at = LAYER_START;
    bytes[at++] = LAYER_VERSION;
    bytes[at++] = MVT_VERSION;
    bytes[at++] = LAYER_EXTENT;
    at = writeVarint(bytes, at, request.extent);
    bytes[at] = LAYER_NAME;
    const { written } = utf8.encodeInto(request.layerName, bytes.subarray(at + 2));
    this.firstFeature = this.end = closeField(bytes, at + 2, at + 2 + written);
  }

  get featureBytes(): number {
    return this.end - this.firstFeature;
  }

  /** What `finish` would give now. */
  byteLength(): number {
    if (this.end === this.firstFeature) return 0;
    const length = this.end - LAYER_START + keys.bytes().length + values.bytes(this.request).length;
    return 1 + varintLength(length) + length;
  }

  /** Adds geometry of one kind with the id and the properties of a snapshot's feature. */
  addFeature(scan: Scan, feature: number, kind: number, paths: Paths): void {
    const { view } = scan;
    const { fields, isNumbered } = this.request;
    const { tags, ids } = view.sections;
    const flags = view.flagsOf(feature);
    const firstTag = view.firstTagOf(feature);
    const endTag = view.firstTagOf(feature + 1);
    this.makeRoomForFeature(endTag - firstTag, paths);

    let at = this.end + 2;
    if (isNumbered || flags & HAS_WHOLE_ID) {
      bytes[at++] = FEATURE_ID;
      at = writeLongVarint(bytes, at, ids[feature]);
    }
    const tagsStart = (at += 2);
    for (let tag = firstTag; tag < endTag; tag += 2) {
      if (fields && !fields.has(view.keys[tags[tag]])) {
        if (tag !== firstTag || !(flags & HAS_TAG_ID)) continue;
      }
      at = writeVarint(bytes, at, keys.indexOf(scan, tags[tag]));
      at = appendVarint(bytes, at, values.indexOf(scan, tags[tag + 1]));
    }
    this.closeFeature(tagsStart, at, kind, paths);
  }

  /** Adds a point that stands for no feature of the layer. */
  addPoint(properties: Record<string, Value>, point: Paths): void {
    const entries = Object.entries(properties);
    this.makeRoomForFeature(entries.length * 2, point);
    const tagsStart = this.end + 4;
    let at = tagsStart;
    for (const [key, value] of entries) {
      at = writeVarint(bytes, at, keys.indexOfName(key));
      at = writeVarint(bytes, at, values.indexOfOwn(value));
    }
    this.closeFeature(tagsStart, at, POINT, point);
  }

  /** The tile, which is empty if it has no feature. */
  finish(): Uint8Array {
    if (this.end === this.firstFeature) return NOTHING;
    let { end } = this;
    for (const table of [keys.bytes(), values.bytes(this.request)]) {
      bytes = withRoom(bytes, end + table.length);
      bytes.set(table, end);
      end += table.length;
    }
    const start = LAYER_START - varintLength(end - LAYER_START) - 1;
    bytes[start] = TILE_LAYER;
    writeVarint(bytes, start + 1, end - LAYER_START);
    return bytes.subarray(start, end);
  }

  /** The feature starts at `end`, and has two bytes left free before its content and its tags. */
  private closeFeature(tagsStart: number, tagsEnd: number, kind: number, paths: Paths): void {
    bytes[tagsStart - 2] = FEATURE_TAGS;
    let at = tagsEnd > tagsStart ? closeField(bytes, tagsStart, tagsEnd) : tagsStart - 2;
    bytes[at++] = FEATURE_TYPE;
    bytes[at++] = kind + 1;
    bytes[at] = FEATURE_GEOMETRY;
    at = closeField(bytes, at + 2, writeCommands(bytes, at + 2, kind, paths));
    bytes[this.end] = LAYER_FEATURE;
    this.end = closeField(bytes, this.end + 2, at);
  }

  private makeRoomForFeature(tagNumbers: number, paths: Paths): void {
    this.makeRoom(FRAMING_BYTES + tagNumbers * MAX_VARINT_BYTES + maxCommandBytes(paths));
  }

  private makeRoom(more: number): void {
    if (this.end + more > bytes.length) bytes = withRoom(bytes, this.end + more);
  }
}
