import { withRoom } from '../../common/grow.js';
import type { Value } from '../../common/layer.js';
import { HAS_TAG_ID, HAS_WHOLE_ID, POINT } from '../../snapshot/layout.js';
import type { Paths } from '../paths.js';
import type { CutRequest, Scan } from '../request.js';
import { maxCommandBytes, writeCommands } from './commands.js';
import { Tables } from './tables.js';
import { closeField, varintLength, writeLongVarint, writeVarint } from './varint.js';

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

/** Writes a tile of one layer into memory that is reused from tile to tile. */
export class LayerWriter {
  private bytes = new Uint8Array(65_536);
  private end = 0;
  private firstFeature = 0;
  private readonly tables = new Tables();
  private isNumbered = false;
  private fields: ReadonlySet<string> | undefined;
  private name = '';
  private nameBytes = NOTHING;

  begin(request: CutRequest): void {
    this.tables.begin(request);
    this.isNumbered = request.isNumbered;
    this.fields = request.fields;
    if (request.layerName !== this.name) {
      this.name = request.layerName;
      this.nameBytes = new TextEncoder().encode(this.name);
    }

    this.end = LAYER_START;
    const bytes = this.room(FRAMING_BYTES + this.nameBytes.length);
    let at = LAYER_START;
    bytes[at++] = LAYER_VERSION;
    bytes[at++] = MVT_VERSION;
    bytes[at++] = LAYER_EXTENT;
    at = writeVarint(bytes, at, request.extent);
    bytes[at++] = LAYER_NAME;
    at = writeVarint(bytes, at, this.nameBytes.length);
    bytes.set(this.nameBytes, at);
    this.firstFeature = this.end = at + this.nameBytes.length;
  }

  /** What `finish` would give now. */
  get byteLength(): number {
    if (this.end === this.firstFeature) return 0;
    const length = this.end - LAYER_START + this.tables.byteLength;
    return 1 + varintLength(length) + length;
  }

  /** Adds geometry of one kind with the id and the properties of a snapshot's feature. */
  addFeature(scan: Scan, feature: number, kind: number, paths: Paths): void {
    const { view } = scan;
    const { tables, fields } = this;
    const { tags, ids } = view.sections;
    const flags = view.flagsOf(feature);
    const firstTag = view.firstTagOf(feature);
    const endTag = view.firstTagOf(feature + 1);
    const bytes = this.roomForFeature(endTag - firstTag, paths);

    let at = this.end + 2;
    if (this.isNumbered || flags & HAS_WHOLE_ID) {
      bytes[at++] = FEATURE_ID;
      at = writeLongVarint(bytes, at, ids[feature]);
    }
    const tagsStart = (at += 2);
    for (let tag = firstTag; tag < endTag; tag += 2) {
      if (fields && !fields.has(view.keys[tags[tag]])) {
        if (tag !== firstTag || !(flags & HAS_TAG_ID)) continue;
      }
      at = writeVarint(bytes, at, tables.keyIndex(scan, tags[tag]));
      at = writeVarint(bytes, at, tables.valueIndex(scan, tags[tag + 1]));
    }
    this.closeFeature(tagsStart, at, kind, paths);
  }

  /** Adds a point that stands for no feature of the layer. */
  addPoint(properties: Record<string, Value>, point: Paths): void {
    const entries = Object.entries(properties);
    const bytes = this.roomForFeature(entries.length * 2, point);
    const tagsStart = this.end + 4;
    let at = tagsStart;
    for (const [key, value] of entries) {
      at = writeVarint(bytes, at, this.tables.indexOfName(key));
      at = writeVarint(bytes, at, this.tables.indexOfValue(value));
    }
    this.closeFeature(tagsStart, at, POINT, point);
  }

  /** The tile, which is empty if it has no feature. The next `begin` overwrites it. */
  finish(): Uint8Array {
    if (this.end === this.firstFeature) return NOTHING;
    const { keys, values } = this.tables;
    const bytes = this.room(this.tables.byteLength);
    bytes.set(keys.buf.subarray(0, keys.pos), this.end);
    bytes.set(values.pbf.buf.subarray(0, values.pbf.pos), this.end + keys.pos);

    const end = this.end + this.tables.byteLength;
    const start = LAYER_START - varintLength(end - LAYER_START) - 1;
    bytes[start] = TILE_LAYER;
    writeVarint(bytes, start + 1, end - LAYER_START);
    return bytes.subarray(start, end);
  }

  /** The feature starts at `end`, and has two bytes left free before its content and its tags. */
  private closeFeature(tagsStart: number, tagsEnd: number, kind: number, paths: Paths): void {
    const { bytes } = this;
    bytes[tagsStart - 2] = FEATURE_TAGS;
    let at = tagsEnd > tagsStart ? closeField(bytes, tagsStart, tagsEnd) : tagsStart - 2;
    bytes[at++] = FEATURE_TYPE;
    bytes[at++] = kind + 1;
    bytes[at] = FEATURE_GEOMETRY;
    at = closeField(bytes, at + 2, writeCommands(bytes, at + 2, kind, paths));
    bytes[this.end] = LAYER_FEATURE;
    this.end = closeField(bytes, this.end + 2, at);
  }

  private roomForFeature(tagNumbers: number, paths: Paths): Uint8Array {
    return this.room(FRAMING_BYTES + tagNumbers * MAX_VARINT_BYTES + maxCommandBytes(paths));
  }

  private room(more: number): Uint8Array {
    if (this.end + more > this.bytes.length) this.bytes = withRoom(this.bytes, this.end + more);
    return this.bytes;
  }
}
