import { access, constants, open } from 'node:fs/promises';
import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import {
  parquetMetadataAsync,
  parquetRead,
  parquetSchema,
  type AsyncBuffer,
  type Compressors,
  type FileMetaData,
  type RowGroup,
} from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { asDamage, damaged } from '../bytes.js';
import { BATCH_BYTES, BATCH_LENGTH, setProperty, type Properties } from '../columns.js';
import type { DataFile } from '../file.js';
import { MAX_ROW_GROUP_BYTES, tooLarge } from '../limits.js';
import {
  located,
  type Batch,
  type LayerReader,
  type RawFeature,
  type ReadOptions,
} from '../reader.js';
import { checkRoom, SLOT_BYTES } from '../room.js';
import { findGeometry, type GeometryColumn } from './geometry.js';
import { PARSERS, takeConverter, type Converter } from './values.js';

const NAME = 'the Parquet file';

/** Node's own are faster than the library's. */
const COMPRESSORS: Compressors = {
  ...compressors,
  GZIP: (bytes, length) => gunzipSync(bytes, { maxOutputLength: length + 1 }),
  BROTLI: (bytes, length) => brotliDecompressSync(bytes, { maxOutputLength: length + 1 }),
};

interface Table {
  file: AsyncBuffer;
  metadata: FileMetaData;
  geometry: GeometryColumn;
  columns: { name: string; convert: Converter }[];
}

export async function listLayers(file: DataFile, options: ReadOptions): Promise<string[]> {
  return (await openTable(file, options)) ? [file.kind.stem] : [];
}

export async function openLayer(file: DataFile, options: ReadOptions): Promise<LayerReader> {
  const table = await openTable(file, options);
  if (!table) throw damaged(NAME);
  return {
    crs: table.geometry.crs,
    fields: table.columns.map(({ name }) => name),
    async *batches() {
      let first = 0;
      for (const group of table.metadata.row_groups) {
        const values = await readGroup(table, group, first);
        for (let at = 0; at < group.num_rows;) {
          const batch = takeBatch(table, values, at, first);
          at += batch.features.length;
          file.fractionRead = (first + at) / Number(table.metadata.num_rows);
          yield batch;
        }
        first += Number(group.num_rows);
      }
    },
  };
}

async function openTable(source: DataFile, options: ReadOptions): Promise<Table | undefined> {
  try {
    await access(source.path, constants.R_OK);
    const file = bufferOf(source);
    const metadata = await parquetMetadataAsync(file, { geoparquet: false });
    const { children } = parquetSchema(metadata);
    const elements = children.map(({ element }) => element);
    const geometry = findGeometry(metadata, elements, options.geometry);
    const columns = children
      .filter(({ element }) => !geometry?.hidden.includes(element.name))
      .map((tree) => ({ name: tree.element.name, convert: takeConverter(tree) }));
    return geometry && { file, metadata, geometry, columns };
  } catch (error) {
    throw asDamage(error, NAME);
  }
}

/**
 * The library leaves a failed prefetch unhandled, which would end the thread. So a read that fails
 * gives no bytes, and the library's parser complains of that.
 */
function bufferOf({ path, size }: DataFile): AsyncBuffer {
  const read = async (start: number, end: number): Promise<ArrayBuffer> => {
    const bytes = new Uint8Array(Math.min(end, size) - start);
    const handle = await open(path);
    const { bytesRead } = await handle
      .read(bytes, 0, bytes.length, start)
      .finally(() => handle.close());
    return bytesRead === bytes.length ? bytes.buffer : new ArrayBuffer(0);
  };
  return {
    byteLength: size,
    slice: (start, end = size) =>
      start < 0 ? new ArrayBuffer(0) : read(start, end).catch(() => new ArrayBuffer(0)),
  };
}

/** The values of each column, with the geometry last. */
async function readGroup(table: Table, group: RowGroup, first: number): Promise<unknown[][]> {
  const names = [...table.columns.map(({ name }) => name), table.geometry.name];
  const length = Number(group.num_rows);
  // However well a value packs, it takes a slot in an array.
  const counts = group.columns.map((column) =>
    Math.max(Number(column.meta_data?.num_values ?? 0), length),
  );
  const slotBytes = SLOT_BYTES * counts.reduce((sum, count) => sum + count, 0);
  const longest = counts.reduce((most, count) => Math.max(most, count), length);
  if (Math.max(Number(group.total_byte_size), slotBytes) > MAX_ROW_GROUP_BYTES) {
    throw tooLarge('a row group', MAX_ROW_GROUP_BYTES, 'write the file with smaller ones');
  }
  // The library holds a column several times over while it unpacks it.
  checkRoom(slotBytes + 4 * SLOT_BYTES * longest, 'unpacking a row group');
  const values = new Map(names.map((name) => [name, [] as unknown[]]));
  try {
    await parquetRead({
      file: table.file,
      metadata: table.metadata,
      columns: names,
      rowStart: first,
      rowEnd: first + length,
      utf8: false,
      parsers: PARSERS,
      compressors: COMPRESSORS,
      onChunk({ columnName, columnData }) {
        const column = values.get(columnName) ?? [];
        for (let i = 0; i < columnData.length; i++) column.push(columnData[i]);
      },
    });
  } catch (error) {
    throw asDamage(error, NAME);
  }
  for (const [name, column] of values) {
    if (column.length !== length) throw damaged(NAME, `rows of "${name}" are missing`);
  }
  return [...values.values()];
}

function takeBatch(
  { columns, geometry }: Table,
  values: unknown[][],
  from: number,
  first: number,
): Batch {
  const placeOf = (index: number): string => `row ${first + from + index + 1}`;
  const shapes = values[columns.length];
  const end = Math.min(from + BATCH_LENGTH, shapes.length);
  const features: RawFeature[] = [];
  try {
    for (let row = from, bytes = 0; row < end && bytes < BATCH_BYTES; row++) {
      const properties: Properties = {};
      for (let i = 0; i < columns.length; i++) {
        const { name, convert } = columns[i];
        const raw = values[i][row];
        const value = raw == null ? raw : convert(raw);
        if (value != null) setProperty(properties, name, value);
      }
      const shape = shapes[row];
      features.push({ properties, geometry: geometry.decode(shape) });
      if (shape instanceof Uint8Array) bytes += shape.length;
    }
  } catch (error) {
    throw located(asDamage(error, NAME), placeOf(features.length));
  }
  return { features, placeOf };
}
