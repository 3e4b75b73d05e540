// A strict reader of MVT 2.1 that shares no code with the encoder. Each check cites its section.
import { PbfReader } from 'pbf';
import { whyInvalid, type Point, type Polygon } from './geos.js';
import { groupRings, signedArea } from './plane.js';

type Value = string | number | boolean;

export interface DecodedFeature {
  id: number | undefined;
  type: 'point' | 'line' | 'polygon';
  properties: Record<string, Value>;
  /** In tile units: one path for each point, line or ring. Rings repeat their first point. */
  paths: Point[][];
  /** The same rings, grouped; empty for points and lines. */
  polygons: Polygon[];
}

export interface DecodedLayer {
  name: string;
  extent: number;
  features: DecodedFeature[];
}

const [VARINT, FIXED64, BYTES, FIXED32] = [0, 1, 2, 5];
const [MOVE_TO, LINE_TO, CLOSE_PATH] = [1, 2, 7];
const TYPES = [undefined, 'point', 'line', 'polygon'] as const;
const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

function check(holds: unknown, section: string, rule: string): asserts holds {
  if (!holds) throw new Error(`invalid tile (MVT 2.1, ${section}): ${rule}`);
}

/** The raw bytes of each field of a message, by field number. Unknown fields are refused. */
function readMessage(bytes: Uint8Array, wireTypes: Record<number, number>): Uint8Array[][] {
  const fields: Uint8Array[][] = [];
  for (const number of Object.keys(wireTypes)) fields[Number(number)] = [];
  const reader = new PbfReader(bytes);
  while (reader.pos < bytes.length) {
    const tag = reader.readVarint();
    check(wireTypes[tag >> 3] === (tag & 7), '4', `field ${tag >> 3} has wire type ${tag & 7}`);
    const length = (tag & 7) === BYTES ? reader.readVarint() : undefined;
    const start = reader.pos;
    if (length === undefined) reader.skip(tag);
    else reader.pos += length;
    check(reader.pos <= bytes.length, '4', 'a field runs past the end of its message');
    fields[tag >> 3].push(bytes.subarray(start, reader.pos));
  }
  return fields;
}

function readVarints(bytes: Uint8Array = new Uint8Array()): number[] {
  check((bytes.at(-1) ?? 0) < 0x80, '4', 'a number is cut off');
  const reader = new PbfReader(bytes);
  const numbers = [];
  while (reader.pos < bytes.length) numbers.push(reader.readVarint());
  return numbers;
}

function readInteger(bytes: Uint8Array): bigint {
  return bytes.reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 0x7f), 0n);
}

function readValue(bytes: Uint8Array): Value {
  const wireTypes = {
    1: BYTES,
    2: FIXED32,
    3: FIXED64,
    4: VARINT,
    5: VARINT,
    6: VARINT,
    7: VARINT,
  };
  const fields = readMessage(bytes, wireTypes);
  check(fields.flat().length === 1, '4.1', 'a value has exactly one field');
  const [, [text], [float], [double], [signed], [unsigned], [zigzag], [boolean]] = fields;
  if (text) return utf8.decode(text);
  if (float) return Buffer.from(float).readFloatLE();
  if (double) return Buffer.from(double).readDoubleLE();
  if (boolean) return readInteger(boolean) !== 0n;
  if (signed) return Number(BigInt.asIntN(64, readInteger(signed)));
  if (unsigned) return Number(readInteger(unsigned));
  const folded = readInteger(zigzag);
  return Number((folded >> 1n) ^ -(folded & 1n));
}

function readPaths(type: DecodedFeature['type'], integers: number[]): Point[][] {
  let [at, x, y] = [0, 0, 0];
  function readDelta(): number {
    const folded = integers[at++];
    check(folded < 2 ** 32, '4.3.2', 'a parameter is present and fits 32 bits');
    return (folded >>> 1) ^ -(folded & 1);
  }
  function readCommand(command: number, least: number, most = Infinity): Point[] {
    const [id, count] = [integers[at] & 7, integers[at++] >>> 3];
    check(id === command, '4.3.4', `a ${type} has command ${id} where ${command} must be`);
    check(count >= least && count <= most, '4.3.4', `command ${id} has the count ${count}`);
    const points: Point[] = [];
    while (command !== CLOSE_PATH && points.length < count) {
      const [dx, dy] = [readDelta(), readDelta()];
      check(command === MOVE_TO || dx !== 0 || dy !== 0, '4.3.3.2', 'a LineTo has no length');
      points.push([(x += dx), (y += dy)]);
    }
    return points;
  }

  if (type === 'point') {
    const points = readCommand(MOVE_TO, 1);
    check(at === integers.length, '4.3.4.2', 'points are a single MoveTo');
    return points.map((point) => [point]);
  }
  const paths = [];
  do {
    const path = readCommand(MOVE_TO, 1, 1).concat(readCommand(LINE_TO, type === 'line' ? 1 : 2));
    if (type === 'polygon') {
      readCommand(CLOSE_PATH, 1, 1);
      check(x !== path[0][0] || y !== path[0][1], '4.3.4.4', 'a ring ends on its first point');
      path.push(path[0]);
    }
    paths.push(path);
  } while (at < integers.length);
  return paths;
}

function readPolygons(rings: Point[][]): Polygon[] {
  check(!rings.some((ring) => signedArea(ring) === 0), '4.3.4.4', 'a ring has no area');
  check(signedArea(rings[0]) > 0, '4.3.4.4', 'the first ring is wound as a hole');
  const polygons = groupRings(rings);
  const reason = whyInvalid(polygons);
  check(reason === undefined, '4.3.4.4', `GEOS says: ${reason}`);
  return polygons;
}

function readFeature(bytes: Uint8Array, keys: string[], values: Value[]): DecodedFeature {
  const fields = readMessage(bytes, { 1: VARINT, 2: BYTES, 3: VARINT, 4: BYTES });
  check(!fields.some((field) => field.length > 1), '4.2', 'a feature repeats a field');
  const [, [id], [tagBytes], [typeBytes], [geometry]] = fields;
  const type = TYPES[readVarints(typeBytes)[0]];
  check(type && geometry, '4.2', 'a feature has a known type and a geometry');

  const tags = readVarints(tagBytes);
  check(tags.length % 2 === 0, '4.4', 'tags come in pairs');
  const properties = new Map<string, Value>();
  for (let at = 0; at < tags.length; at += 2) {
    check(tags[at] < keys.length && tags[at + 1] < values.length, '4.4', 'a tag is out of range');
    check(!properties.has(keys[tags[at]]), '4.4', 'a feature repeats a key');
    properties.set(keys[tags[at]], values[tags[at + 1]]);
  }

  const paths = readPaths(type, readVarints(geometry));
  return {
    id: id && Number(readInteger(id)),
    type,
    properties: Object.fromEntries(properties),
    paths,
    polygons: type === 'polygon' ? readPolygons(paths) : [],
  };
}

function readLayer(bytes: Uint8Array): DecodedLayer {
  const fields = readMessage(bytes, {
    1: BYTES,
    2: BYTES,
    3: BYTES,
    4: BYTES,
    5: VARINT,
    15: VARINT,
  });
  const [, names, features, keyBytes, valueBytes, extents] = fields;
  check(String(fields[15].map(readInteger)) === '2', '4.1', 'a layer states version 2, once');
  check(names.length === 1, '4.1', 'a layer has one name');
  check(extents.length === 1, '4.1', 'a layer has one extent');
  check(features.length > 0, '4.1', 'a layer has no feature');
  const keys = keyBytes.map((key) => utf8.decode(key));
  check(new Set(keys).size === keys.length, '4.1', 'a layer repeats a key');
  const values = valueBytes.map(readValue);
  return {
    name: utf8.decode(names[0]),
    extent: Number(readInteger(extents[0])),
    features: features.map((feature) => readFeature(feature, keys, values)),
  };
}

/** The layers of an uncompressed tile. Throws at the first rule that the tile breaks. */
export function readLayers(bytes: Uint8Array): DecodedLayer[] {
  const layers = readMessage(bytes, { 3: BYTES })[3].map(readLayer);
  const names = new Set(layers.map(({ name }) => name));
  check(names.size === layers.length, '4.1', 'two layers have the same name');
  return layers;
}
