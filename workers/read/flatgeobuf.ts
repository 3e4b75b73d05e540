import { ByteBuffer } from 'flatbuffers';
import type { ColumnMeta } from 'flatgeobuf/lib/mjs/column-meta.js';
import { ColumnType } from 'flatgeobuf/lib/mjs/flat-geobuf/column-type.js';
import { Feature } from 'flatgeobuf/lib/mjs/flat-geobuf/feature.js';
import type { Geometry as FlatGeometry } from 'flatgeobuf/lib/mjs/flat-geobuf/geometry.js';
import { Header } from 'flatgeobuf/lib/mjs/flat-geobuf/header.js';
import { fromByteBuffer, type HeaderMeta } from 'flatgeobuf/lib/mjs/header-meta.js';
import { calcTreeSize } from 'flatgeobuf/lib/mjs/packedrtree.js';
import type { Geometry, Position } from 'geojson';
import { UserError } from '../common/errors.js';
import { asDamage, ByteWindow, cutOff, damaged } from './bytes.js';
import { BATCH_BYTES, setProperty, widenFloat, type Properties } from './columns.js';
import type { DataFile } from './file.js';
import { pointAt, Shape, ShapeMaker } from './geometry/shapes.js';
import { parseJsonColumn } from './json/parse.js';
import { MAX_NESTING, tooDeep } from './limits.js';
import { located, type Batch, type LayerReader, type RawFeature } from './reader.js';
import { decodeUtf8 } from './text.js';

// The library's own features round 64-bit integers and know no curves, so only its tables are used.

const MAGIC = 'fgb\x03fgb';
const SIZE_BYTES = 4;

export async function openLayer(file: DataFile): Promise<LayerReader> {
  const window = new ByteWindow(file.chunks());
  const { crs, columns } = await readHeader(window).finally(() => window.close());
  const code = crs?.code ? `${crs.org ?? 'EPSG'}:${crs.code}` : '';
  return {
    crs: `${code} ${crs?.wkt ?? ''}`.trim() || undefined,
    fields: columns?.map(({ name }) => name),
    batches: () => readFeatures(new ByteWindow(file.chunks())),
  };
}

async function readHeader(window: ByteWindow): Promise<HeaderMeta> {
  if ((await window.take(8)).toString('latin1', 0, MAGIC.length) !== MAGIC) {
    throw new UserError('this is not FlatGeobuf 3; check the ending');
  }
  await window.need(SIZE_BYTES);
  const bytes = await window.take(SIZE_BYTES + window.bytes.readUInt32LE(window.at));
  try {
    // A copy, as the library needs its doubles aligned.
    const buffer = new ByteBuffer(new Uint8Array(bytes));
    const columnCount = Header.getSizePrefixedRootAsHeader(buffer).columnsLength();
    if (columnCount > bytes.length) throw damaged('the header');
    buffer.setPosition(0);
    return fromByteBuffer(buffer);
  } catch (error) {
    throw asDamage(error, 'the header');
  }
}

export async function* readFeatures(window: ByteWindow): AsyncGenerator<Batch> {
  try {
    const header = await readHeader(window);
    const { featuresCount, indexNodeSize } = header;
    if (featuresCount > 0 && indexNodeSize > 0)
      await window.skip(calcTreeSize(featuresCount, indexNodeSize));
    let count = 0;
    while (await window.fill(1)) {
      const first = count;
      const placeOf = (index: number): string => `feature ${first + index + 1}`;
      const features: RawFeature[] = [];
      try {
        await window.need(SIZE_BYTES);
        await window.needGeometry(SIZE_BYTES + window.bytes.readUInt32LE(window.at));
        takeFeatures(window, header, features);
      } catch (error) {
        throw located(asDamage(error, 'the file'), placeOf(features.length));
      }
      count += features.length;
      yield { features, placeOf };
    }
    if (count < featuresCount) throw cutOff();
  } finally {
    await window.close();
  }
}

function takeFeatures(window: ByteWindow, header: HeaderMeta, features: RawFeature[]): void {
  const { bytes, view } = window;
  const buffer = new ByteBuffer(bytes);
  const table = new Feature();
  for (const stop = window.at + BATCH_BYTES; window.at < stop && window.unread >= SIZE_BYTES;) {
    const size = SIZE_BYTES + view.getUint32(window.at, true);
    if (size > window.unread) return;
    buffer.setPosition(window.at);
    Feature.getSizePrefixedRootAsFeature(buffer, table);
    const geometry = table.geometry();
    features.push({
      properties: readProperties(table.propertiesArray(), view, header.columns ?? []),
      geometry:
        geometry &&
        new GeometryReader(size).read(geometry, header.geometryType || geometry.type(), 0),
    });
    window.at += size;
  }
}

class GeometryReader extends ShapeMaker {
  /** Tables may point at each other, so no count is trusted beyond what the feature can hold. */
  constructor(private bytesLeft: number) {
    super();
  }

  read(geometry: FlatGeometry, shape: number, depth: number): Geometry | null {
    if (depth > MAX_NESTING) throw tooDeep();
    const partCount = this.spend(geometry.partsLength(), 4);
    if (partCount > 0) {
      const parts = Array.from({ length: partCount }, (_, index) => {
        const part = geometry.parts(index) as FlatGeometry;
        return this.read(part, part.type() || Shape.Polygon, depth + 1);
      });
      return this.combine(shape, parts);
    }
    const positions = this.positions(geometry);
    if (positions.length === 0) return null;
    if (shape === Shape.Point) return pointAt(positions[0]);
    if (shape === Shape.MultiPoint) return this.combine(shape, positions.map(pointAt));
    if (shape === Shape.LineString || shape === Shape.CircularString)
      return this.curve(shape, positions);
    const paths: (Geometry | null)[] = [];
    const endCount = this.spend(geometry.endsLength(), 4);
    for (let i = 0, start = 0; i < Math.max(endCount, 1); i++) {
      const end = endCount > 0 ? (geometry.ends(i) as number) : positions.length;
      if (end < start || end > positions.length) throw damaged('the geometry');
      paths.push(this.curve(Shape.LineString, positions.slice(start, (start = end))));
    }
    if (shape !== Shape.Tin) return this.combine(shape, paths);
    return this.combine(
      shape,
      paths.map((ring) => this.combine(Shape.Triangle, [ring])),
    );
  }

  private positions(geometry: FlatGeometry): Position[] {
    const positions: Position[] = [];
    const length = this.spend(geometry.xyLength(), 8);
    if (length === 0) return positions;
    // The table's own accessors look the vector up anew for each number, or need it aligned.
    const buffer = geometry.bb as ByteBuffer;
    const start = buffer.__vector(geometry.bb_pos + buffer.__offset(geometry.bb_pos, XY_FIELD));
    const bytes = buffer.bytes() as Buffer;
    for (let at = start; at < start + 8 * length; at += 16) {
      positions.push([bytes.readDoubleLE(at), bytes.readDoubleLE(at + 8)]);
    }
    return positions;
  }

  private spend(count: number, itemBytes: number): number {
    if (count < 0 || (this.bytesLeft -= count * itemBytes) < 0) throw damaged('the geometry');
    return count;
  }
}

/** Where `xy` stands in the vtable of a Geometry. */
const XY_FIELD = 6;

const FIXED_TYPES: Partial<Record<ColumnType, [number, (view: DataView, at: number) => unknown]>> =
  {
    [ColumnType.Bool]: [1, (view, at) => view.getUint8(at) !== 0],
    [ColumnType.Byte]: [1, (view, at) => view.getInt8(at)],
    [ColumnType.UByte]: [1, (view, at) => view.getUint8(at)],
    [ColumnType.Short]: [2, (view, at) => view.getInt16(at, true)],
    [ColumnType.UShort]: [2, (view, at) => view.getUint16(at, true)],
    [ColumnType.Int]: [4, (view, at) => view.getInt32(at, true)],
    [ColumnType.UInt]: [4, (view, at) => view.getUint32(at, true)],
    [ColumnType.Long]: [8, (view, at) => view.getBigInt64(at, true)],
    [ColumnType.ULong]: [8, (view, at) => view.getBigUint64(at, true)],
    [ColumnType.Float]: [4, (view, at) => widenFloat(view.getFloat32(at, true))],
    [ColumnType.Double]: [8, (view, at) => view.getFloat64(at, true)],
  };

/** `bytes` lies within `view`. Each value follows the number of its column. */
function readProperties(
  bytes: Uint8Array | null,
  view: DataView,
  columns: ColumnMeta[],
): Properties {
  const properties: Properties = {};
  if (!bytes) return properties;
  const offset = bytes.byteOffset - view.byteOffset;
  for (let at = 0; at < bytes.length;) {
    const { name, type } = columns[view.getUint16(offset + at, true)];
    const fixed = FIXED_TYPES[type];
    const start = at + (fixed ? 2 : 6);
    at = start + (fixed ? fixed[0] : view.getUint32(offset + at + 2, true));
    if (at > bytes.length) throw damaged(`the value of "${name}"`);
    if (fixed) {
      setProperty(properties, name, fixed[1](view, offset + start));
    } else if (type !== ColumnType.Binary) {
      const text = decodeUtf8(bytes.subarray(start, at));
      setProperty(properties, name, type === ColumnType.Json ? parseJsonColumn(text) : text);
    }
  }
  return properties;
}
