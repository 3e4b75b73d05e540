import { type PbfReader, PbfWriter } from 'pbf';
import type { Value } from '../common/layer.js';
import { scramble } from '../geometry/grid-rank.js';
import { allocate, withLayerRoom } from './allocate.js';
import { type Sections } from './layout.js';

// Field numbers of vector_tile.proto.
const LAYER_VALUES = 4;
const STRING = 1;
const DOUBLE = 3;
const UINT = 5;
const SINT = 6;
const BOOL = 7;

/** Zigzag coding doubles a number, and decoders in JavaScript are exact only up to 2^53. */
const LOWEST_SINT = -(2 ** 52);
const FIRST_SLOTS = 256;

function writeValueMessage(value: Value, pbf: PbfWriter): void {
  if (typeof value === 'string') pbf.writeStringField(STRING, value);
  else if (typeof value === 'boolean') pbf.writeBooleanField(BOOL, value);
  else if (!Number.isSafeInteger(value) || value < LOWEST_SINT) pbf.writeDoubleField(DOUBLE, value);
  else if (value < 0) pbf.writeSVarintField(SINT, value);
  else if (Object.is(value, -0)) pbf.writeDoubleField(DOUBLE, value);
  else pbf.writeVarintField(UINT, value);
}

/** Appends a value as a whole `Layer.values` field. */
export function writeValue(value: Value, pbf: PbfWriter): void {
  pbf.writeMessage(LAYER_VALUES, writeValueMessage, value);
}

/** Reads the `Layer.values` field at the reader's position. */
export function readValue(pbf: PbfReader): Value {
  pbf.readVarint(); // the field's tag
  pbf.readVarint(); // its length
  const type = pbf.readVarint() >> 3;
  if (type === STRING) return pbf.readString();
  if (type === BOOL) return pbf.readBoolean();
  if (type === DOUBLE) return pbf.readDouble();
  return type === SINT ? pbf.readSVarint() : pbf.readVarint();
}

/**
 * Numbers distinct values. It compares them as the bytes that it must keep anyway: a `Map` would hold
 * every text a second time, on the heap, and stops at 2^24 entries.
 */
export class ValueDictionary {
  readonly pbf = new PbfWriter(new Uint8Array(256));
  private starts = new Uint32Array(16);
  private isJson = new Uint8Array(16);
  private count = 0;
  /** Open addressing, with a value's hash and its number plus one in each slot. */
  private slots = new Int32Array(FIRST_SLOTS);

  clear(): void {
    if (this.count > 0) this.slots = new Int32Array(FIRST_SLOTS);
    this.pbf.pos = this.count = 0;
  }

  numberOf(value: Value, isJson = false): number {
    writeValue(value, this.pbf);
    return this.findOrKeepTail(isJson);
  }

  /** For a value of a snapshot. */
  numberOfCopy({ valueBytes, valueStarts }: Sections, value: number): number {
    const { pbf } = this;
    const end = valueStarts[value + 1];
    pbf.realloc(end - valueStarts[value]);
    for (let at = valueStarts[value]; at < end; at++) pbf.buf[pbf.pos++] = valueBytes[at];
    return this.findOrKeepTail(false);
  }

  byteLengthOf(number: number): number {
    return this.starts[number + 1] - this.starts[number];
  }

  sections(): Pick<Sections, 'valueBytes' | 'valueStarts' | 'valueIsJson'> {
    return {
      valueBytes: this.pbf.buf.subarray(0, this.pbf.pos),
      valueStarts: this.starts.subarray(0, this.count + 1),
      valueIsJson: this.isJson.subarray(0, this.count),
    };
  }

  /** The tail is the value that was just written behind all that are kept. */
  private findOrKeepTail(isJson: boolean): number {
    const { pbf, slots } = this;
    const start = this.starts[this.count];
    const hash = hashBytes(pbf.buf, start, pbf.pos) ^ (isJson ? 1 : 0);
    const mask = slots.length - 2;
    let slot = (hash << 1) & mask;
    for (; slots[slot + 1] !== 0; slot = (slot + 2) & mask) {
      if (slots[slot] === hash && this.equalsTail(slots[slot + 1] - 1, start)) {
        pbf.pos = start;
        return slots[slot + 1] - 1;
      }
    }
    slots[slot] = hash;
    slots[slot + 1] = this.count + 1;
    if ((this.count + 1) * 4 > slots.length) this.growSlots();
    return this.keepTail(isJson);
  }

  /** A field states its own length, so equal bytes up to the end of one mean equal lengths. */
  private equalsTail(number: number, tail: number): boolean {
    const { buf, pos } = this.pbf;
    for (let at = this.starts[number]; tail < pos;) if (buf[at++] !== buf[tail++]) return false;
    return true;
  }

  private keepTail(isJson: boolean): number {
    const number = this.count++;
    if (number + 2 > this.starts.length) {
      this.starts = withLayerRoom(this.starts, number + 2);
      this.isJson = withLayerRoom(this.isJson, this.starts.length);
    }
    this.starts[number + 1] = this.pbf.pos;
    this.isJson[number] = isJson ? 1 : 0;
    return number;
  }

  private growSlots(): void {
    const old = this.slots;
    const slots = (this.slots = allocate(Int32Array, old.length * (old.length < 2 ** 22 ? 4 : 2)));
    const mask = slots.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let slot = (old[from] << 1) & mask;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[from];
      slots[slot + 1] = old[from + 1];
    }
  }
}

/** FNV-1a, stirred so that its low bits can index a table. */
export function hashBytes(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
  return scramble(hash);
}
