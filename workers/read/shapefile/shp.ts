import type { Geometry, Position } from 'geojson';
import { UserError } from '../../common/errors.js';
import { damaged, type ByteWindow } from '../bytes.js';
import { BATCH_BYTES } from '../columns.js';
import { pointAt } from '../geometry/shapes.js';
import { located } from '../reader.js';
import { groupRings } from './polygons.js';

// The layout is that of the ESRI Shapefile Technical Description (1998).
const FILE_CODE = 9994;
const HEADER_BYTES = 100;
const RECORD_HEADER_BYTES = 8;
const TYPE_AND_BOX_BYTES = 36;
const MAX_FILE_BYTES = 2 ** 32 - 1;

// The types with Z or M add 10 or 20, and keep those values behind all else.
const NULL = 0;
const POINT = 1;
const POLYLINE = 3;
const POLYGON = 5;
const MULTIPOINT = 8;
const MULTIPATCH = 31;

/** Returns the length of the file. */
async function readHeader(window: ByteWindow, name: string): Promise<number> {
  const header = await window.take(HEADER_BYTES);
  if (header.readInt32BE(0) !== FILE_CODE) throw damaged(name, 'it has no Shapefile header');
  return Math.max(2 * header.readUInt32BE(24), HEADER_BYTES);
}

/** Where each record starts in the .shp. */
export async function readOffsets(shx: ByteWindow): Promise<Float64Array> {
  const index = await shx.take((await readHeader(shx, 'the .shx file')) - HEADER_BYTES);
  const offsets = new Float64Array(index.length >> 3);
  for (let i = 0; i < offsets.length; i++) offsets[i] = 2 * index.readUInt32BE(8 * i);
  return offsets;
}

/** Editing leaves dead records in a .shp and moves others to its end, so `offsets` have the say. */
export async function* readShapes(
  window: ByteWindow,
  offsets?: Float64Array,
): AsyncGenerator<(Geometry | null)[]> {
  const fileLength = await readHeader(window, 'the .shp file');
  if (offsets?.some((offset, i) => i > 0 && offset < offsets[i - 1])) {
    await window.need(fileLength - HEADER_BYTES, MAX_FILE_BYTES);
  }
  let position = HEADER_BYTES;
  let shapes: (Geometry | null)[] = [];
  let batchBytes = 0;
  for (let i = 0; offsets ? i < offsets.length : position < fileLength; i++) {
    try {
      const gap = offsets ? offsets[i] - position : 0;
      if (gap < -window.at || position + gap < HEADER_BYTES) throw damaged('the .shx file');
      if (gap !== 0) await window.skip(gap);
      if (window.unread < RECORD_HEADER_BYTES) await window.need(RECORD_HEADER_BYTES);
      const length = RECORD_HEADER_BYTES + 2 * window.bytes.readUInt32BE(window.at + 4);
      if (window.unread < length) await window.needGeometry(length);
      shapes.push(parseShape(window.view, window.at + RECORD_HEADER_BYTES, window.at + length));
      window.at += length;
      position += gap + length;
      batchBytes += length;
    } catch (error) {
      throw located(error, `record ${i + 1}`);
    }
    if (batchBytes < BATCH_BYTES / 4) continue;
    yield shapes;
    [shapes, batchBytes] = [[], 0];
  }
  yield shapes;
}

function parseShape(view: DataView, start: number, end: number): Geometry | null {
  const integer = (at: number): number => {
    if (at + 4 > end) throw damaged('the .shp file');
    return view.getUint32(at, true);
  };
  const positions = (from: number, count: number): Position[] => {
    if (count < 0 || from + 16 * count > end) throw damaged('the .shp file');
    const list: Position[] = [];
    for (let at = from; list.length < count; at += 16) {
      list.push([view.getFloat64(at, true), view.getFloat64(at + 8, true)]);
    }
    return list;
  };

  const code = start === end ? NULL : integer(start);
  if (code === NULL) return null;
  if (code === MULTIPATCH) {
    throw new UserError(
      '3D MultiPatch shapes cannot be drawn; export their footprints as polygons',
    );
  }
  const type = code < 30 ? code % 10 : code;
  if (type === POINT) {
    const [position] = positions(start + 4, 1);
    // Anything below -10^38 means "no data".
    return position[0] < -1e38 ? null : pointAt(position);
  }
  const counts = start + TYPE_AND_BOX_BYTES;
  if (type === MULTIPOINT)
    return { type: 'MultiPoint', coordinates: positions(counts + 4, integer(counts)) };
  if (type !== POLYLINE && type !== POLYGON) throw damaged('the .shp file', `shape type ${code}`);

  const [partCount, positionCount] = [integer(counts), integer(counts + 4)];
  const starts = counts + 8;
  const paths: Position[][] = [];
  for (let part = 0; part < partCount; part++) {
    const from = integer(starts + 4 * part);
    const to = part + 1 < partCount ? integer(starts + 4 * part + 4) : positionCount;
    if (to !== from) paths.push(positions(starts + 4 * partCount + 16 * from, to - from));
  }
  if (paths.length === 0) return null;
  if (type === POLYLINE) {
    return paths.length > 1
      ? { type: 'MultiLineString', coordinates: paths }
      : { type: 'LineString', coordinates: paths[0] };
  }
  const polygons = groupRings(paths);
  return polygons.length > 1
    ? { type: 'MultiPolygon', coordinates: polygons }
    : { type: 'Polygon', coordinates: polygons[0] };
}
