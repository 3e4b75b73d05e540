/**
 * A snapshot is one buffer: the byte length of each section, then the sections, 8-byte aligned. It
 * lives only in memory, so its layout may change freely.
 *
 *   feature ─► tags ─► key, value
 *      └─► parts (points, lines, rings) ─► vertices
 *            ▲
 *   band (an R-tree) ─► entries
 */
const SECTION_TYPES = {
  /** `Contents` as JSON. */
  contents: Uint8Array,
  /** FEATURE records, and one more that closes the ranges of the last. */
  features: Int32Array,
  /** For each feature, its id if that is a whole number, or else its serial number. */
  ids: Float64Array,
  /** A hash table from an id to its feature's number plus one. */
  idSlots: Int32Array,
  /** For each feature, if the layer has a priority. */
  priorities: Float64Array,
  /** Pairs of a key's number and a value's. */
  tags: Int32Array,
  /** Each distinct value as a whole `Layer.values` field of MVT, ready to copy into a tile. */
  valueBytes: Uint8Array,
  valueStarts: Uint32Array,
  /** 1 for a text value that stands for an object or an array. */
  valueIsJson: Uint8Array,
  /** PART records, and one more that closes the range of the last. */
  parts: Int32Array,
  /** VERTEX records. */
  vertices: Int32Array,
  /** ENTRY records, band after band. */
  entries: Int32Array,
  /** The Flatbush trees of the bands. */
  trees: Uint8Array,
  /** CROWD records. */
  crowds: Float64Array,
};

export const enum FEATURE {
  firstPart = 0,
  firstTag = 1,
  flags = 2,
  stride = 3,
}
export const HAS_WHOLE_ID = 1;
/** The id is no whole number, and the feature's first tag holds it. */
export const HAS_TAG_ID = 2;
/** The id's tag is there for the id alone: the feature had no such property. */
export const ID_TAG_IS_ADDED = 4;
export const IS_MULTI = 8;
export const IS_COLLECTION = 16;

/** A feature's parts are its points, then its lines, then each shell followed by its holes. */
export const enum PART {
  firstVertex = 0,
  feature = 1,
  kind = 2,
  shell = 3,
  stride = 4,
}
export const POINT = 0;
export const LINE = 1;
export const SHELL = 2;
export const HOLE = 3;

/**
 * A part starts with its ends: one vertex for a point or a ring, two for a line. The vertices
 * between them follow as a Douglas-Peucker tree in pre-order. `distance` is a float: no vertex of the
 * subtree is further than that from the segment which it would replace.
 */
export const enum VERTEX {
  x = 0,
  y = 1,
  distance = 2,
  leftSize = 3,
  stride = 4,
}

/**
 * What a cut must know of a part before it chooses to draw it. `size` is a float: a line's length,
 * the longer side of a shell's box, or the side of a square as large as a hole. `weight` is a double:
 * the priority if there is one, or else how large the part looks. `traits` holds the kind, one flag,
 * and the level from `rankOnGrids`.
 */
export const enum ENTRY {
  part = 0,
  feature = 1,
  traits = 2,
  size = 3,
  weight = 4,
  stride = 6,
}
export const KIND_MASK = 3;
export const IS_FIRST_PART = 4;
export const LEVEL_SHIFT = 3;

/** A grid cell with many points in it, summed up for clustering. */
export const enum CROWD {
  cell = 0,
  count = 1,
  sumX = 2,
  sumY = 3,
  stride = 4,
}

/**
 * The parts that first matter on grids from `level` up to the next band's: those that win their cell
 * there, and those that are large beside it.
 */
export interface Band {
  level: number;
  firstEntry: number;
  treeOffset: number;
}

export interface Contents {
  keys: string[];
  /** Points have bands of their own, as a tile shows them at any size. */
  pointBands: Band[];
  shapeBands: Band[];
  /** So do holes, as they leave no marks: no filter makes a tiny one matter. */
  holeBands: Band[];
  hasWholeIds: boolean;
  /** The most bytes that the keys and values of one feature take. */
  heaviestProperties: number;
}

type SectionName = keyof typeof SECTION_TYPES;
export type Sections = { [Name in SectionName]: (typeof SECTION_TYPES)[Name]['prototype'] };

/** Offsets into a snapshot are 32-bit. */
export const MAX_SNAPSHOT_BYTES = 2 ** 32 - 8;

const NAMES = Object.keys(SECTION_TYPES) as SectionName[];
const HEADER_BYTES = aligned(NAMES.length * Uint32Array.BYTES_PER_ELEMENT);

export function aligned(bytes: number): number {
  return Math.ceil(bytes / 8) * 8;
}

export function snapshotBytes(sections: Sections): number {
  return NAMES.reduce((sum, name) => sum + aligned(sections[name].byteLength), HEADER_BYTES);
}

export function writeSections(sections: Sections, buffer: ArrayBufferLike): void {
  new Uint32Array(buffer, 0, NAMES.length).set(NAMES.map((name) => sections[name].byteLength));
  const targets = readSections(buffer);
  for (const name of NAMES) targets[name].set(sections[name]);
}

export function readSections(buffer: ArrayBufferLike): Sections {
  const byteLengths = new Uint32Array(buffer, 0, NAMES.length);
  let offset = HEADER_BYTES;
  const sections = NAMES.map((name, i) => {
    const Type = SECTION_TYPES[name];
    const section = new Type(
      buffer as ArrayBuffer,
      offset,
      byteLengths[i] / Type.BYTES_PER_ELEMENT,
    );
    offset += aligned(byteLengths[i]);
    return [name, section];
  });
  return Object.fromEntries(sections) as Sections;
}

/** The same memory as floats, for the fields of a record that are not integers. */
export function asFloats(records: Int32Array): Float32Array {
  return new Float32Array(records.buffer, records.byteOffset, records.length);
}

export function asDoubles(records: Int32Array): Float64Array {
  return new Float64Array(records.buffer, records.byteOffset, records.length >> 1);
}
