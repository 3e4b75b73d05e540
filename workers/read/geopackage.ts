import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import type { Geometry } from 'geojson';
import Database from 'libsql';
import { UserError } from '../common/errors.js';
import { asDamage, damaged } from './bytes.js';
import { BATCH_BYTES, BATCH_LENGTH, setProperty, type Properties } from './columns.js';
import type { DataFile } from './file.js';
import { parseWkb } from './geometry/wkb.js';
import {
  located,
  type Batch,
  type LayerReader,
  type RawFeature,
  type ReadOptions,
} from './reader.js';

const MAGIC = 0x4750;
const HEADER_BYTES = 8;
/** By the indicator in bits 1 to 3 of the flags (GeoPackage 1.4, clause 2.1.3). */
const ENVELOPE_BYTES = [0, 32, 48, 48, 64];

interface Column {
  name: string;
  type: string;
  pk: number;
}

interface GeometryColumn {
  column_name: string;
  srs_id: number;
  srs_name: string | null;
  organization: string | null;
  organization_coordsys_id: number;
  definition: string | null;
  definition_12_063?: string;
}

export async function listLayers(file: DataFile): Promise<string[]> {
  const database = await open(file);
  try {
    const tables = database.prepare('SELECT name FROM sqlite_master').pluck().all();
    if (!tables.includes('gpkg_contents')) throw damaged('the GeoPackage', 'no gpkg_contents');
    if (!tables.includes('gpkg_geometry_columns')) return [];
    const query = 'SELECT CAST(table_name AS TEXT) FROM gpkg_geometry_columns ORDER BY 1';
    return database.prepare(query).pluck().all() as string[];
  } catch (error) {
    throw explain(error);
  } finally {
    database.close();
  }
}

export async function openLayer(file: DataFile, { table = '' }: ReadOptions): Promise<LayerReader> {
  const database = await open(file);
  try {
    const geometry = database
      .prepare(
        `SELECT g.column_name, g.srs_id AS id, s.* FROM gpkg_geometry_columns g
         LEFT JOIN gpkg_spatial_ref_sys s USING (srs_id) WHERE table_name = ?`,
      )
      .get(table) as GeometryColumn & { id: number };
    const all = database.prepare('SELECT * FROM pragma_table_xinfo(?)').all(table) as Column[];
    const keys = all.filter(({ pk }) => pk > 0);
    const key = keys.length === 1 && /^integer$/i.test(keys[0].type) ? keys[0] : undefined;
    const isGeometry = (name: string): boolean =>
      name.toLowerCase() === geometry.column_name.toLowerCase();
    const columns = all.filter(
      (one) => one !== key && !isGeometry(one.name) && !/^blob/i.test(one.type),
    );
    const selected = [geometry.column_name, ...columns.map(({ name }) => name)].map(quote);
    const query = `SELECT ${key ? quote(key.name) : 'NULL'}, ${selected.join()} FROM ${quote(table)}`;
    return {
      crs: crsOf(geometry.id, geometry),
      fields: columns.map(({ name }) => name),
      idColumn: key?.name,
      *batches() {
        try {
          const [total] = database
            .prepare(`SELECT count(*) FROM ${quote(table)}`)
            .pluck()
            .all();
          const rows = database.prepare(query).raw().safeIntegers().iterate() as Iterable<
            unknown[]
          >;
          yield* readRows(rows, columns, (count) => (file.fractionRead = count / Number(total)));
        } catch (error) {
          throw explain(error);
        }
      },
      close: () => void database.close(),
    };
  } catch (error) {
    database.close();
    throw explain(error);
  }
}

async function open(file: DataFile): Promise<Database.Database> {
  let usesWal = false;
  for await (const chunk of file.chunks()) {
    usesWal = chunk[18] === 2;
    break;
  }
  // With no writer at work, this keeps SQLite from leaving -wal and -shm files in the user's folder.
  const mode = usesWal && !existsSync(`${file.path}-wal`) ? 'immutable=1' : 'mode=ro';
  try {
    return new Database(`${pathToFileURL(file.path).href}?${mode}`, { timeout: 5000 });
  } catch (error) {
    throw explain(error);
  }
}

function explain(error: unknown): unknown {
  if (error instanceof Error && /\blocked\b|\bbusy\b/i.test(error.message)) {
    return new UserError('another program has locked the GeoPackage; save or close it there');
  }
  return asDamage(error, 'the GeoPackage');
}

function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

function crsOf(id: number, system: GeometryColumn): string | undefined {
  if (id === 0 || id === -1 || /^undefined/i.test(system.srs_name ?? '')) return undefined;
  const wkt = [system.definition, system.definition_12_063].find((text) => text?.includes('['));
  if (/^epsg$/i.test(system.organization ?? '') || !wkt) {
    return `${system.organization ?? 'EPSG'}:${system.organization_coordsys_id ?? id} ${wkt ?? ''}`;
  }
  return wkt;
}

function* readRows(
  rows: Iterable<unknown[]>,
  columns: Column[],
  report: (count: number) => void,
): Generator<Batch> {
  const isBoolean = columns.map(({ type }) => /^boolean$/i.test(type));
  let features: RawFeature[] = [];
  let count = 0;
  let bytes = 0;
  const takeBatch = (): Batch => {
    const first = count - features.length;
    const batch = { features, placeOf: (index: number) => `row ${first + index + 1}` };
    [features, bytes] = [[], 0];
    report(count);
    return batch;
  };
  for (const row of rows) {
    const properties: Properties = {};
    for (let i = 0; i < columns.length; i++) {
      const value = row[i + 2];
      if (typeof value === 'object') continue; // null or binary
      setProperty(
        properties,
        columns[i].name,
        isBoolean[i] && typeof value === 'bigint' ? value !== 0n : value,
      );
    }
    const blob =
      row[1] instanceof ArrayBuffer ? new Uint8Array(row[1]) : (row[1] as Uint8Array | null);
    count++;
    try {
      features.push({ id: row[0], properties, geometry: blob && parseGeometry(blob) });
    } catch (error) {
      throw located(error, `row ${count}`);
    }
    bytes += blob?.length ?? 0;
    if (features.length >= BATCH_LENGTH || bytes >= BATCH_BYTES) yield takeBatch();
  }
  yield takeBatch();
}

function parseGeometry(blob: Uint8Array): Geometry | null {
  const envelope = ENVELOPE_BYTES.at((blob[3] >> 1) & 7);
  if (((blob[0] << 8) | blob[1]) !== MAGIC || envelope === undefined) throw damaged('the geometry');
  return parseWkb(blob.subarray(HEADER_BYTES + envelope));
}
