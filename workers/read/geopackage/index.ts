import type { Geometry } from 'geojson';
import { asDamage, damaged } from '../bytes.js';
import { BATCH_BYTES, BATCH_LENGTH, setProperty, type Properties } from '../columns.js';
import type { DataFile } from '../file.js';
import { parseWkb } from '../geometry/wkb.js';
import {
  located,
  type Batch,
  type LayerReader,
  type RawFeature,
  type ReadOptions,
} from '../reader.js';
import { binary, ForeignDatabase, plain, quote, together } from './database.js';

const MAGIC = 0x4750;
const HEADER_BYTES = 8;
/** By the indicator in bits 1 to 3 of a geometry's flags. */
const ENVELOPE_BYTES = [0, 32, 48, 48, 64];
/** An SQL function takes only so many arguments. */
const MAX_TEXTS_TOGETHER = 100;
const UNDEFINED_SYSTEMS = ['0', '-1'];

interface Column {
  name: string;
  type: string;
  isKey: boolean;
}

interface Table {
  name: string;
  geometry: string;
  key: string | undefined;
  columns: Column[];
  crs: string | undefined;
}

export async function listLayers(file: DataFile): Promise<string[]> {
  const database = await ForeignDatabase.open(file);
  try {
    const tables = database.select(['name'], "sqlite_master WHERE name LIKE 'gpkg%'").flat();
    if (!tables.includes('gpkg_contents')) throw damaged('the GeoPackage', 'no gpkg_contents');
    if (!tables.includes('gpkg_geometry_columns')) return [];
    return database.select(['table_name'], 'gpkg_geometry_columns').map(String).sort();
  } finally {
    database.close();
  }
}

export async function openLayer(file: DataFile, options: ReadOptions): Promise<LayerReader> {
  const database = await ForeignDatabase.open(file);
  try {
    const table = describeTable(database, options.table ?? '');
    return {
      crs: table.crs,
      fields: table.columns.map(({ name }) => name),
      idColumn: table.key,
      batches: () => readRows(database, table, file),
      close: () => database.close(),
    };
  } catch (error) {
    database.close();
    throw error;
  }
}

function describeTable(database: ForeignDatabase, name: string): Table {
  const found = database.select(
    ['column_name', 'srs_id'],
    'gpkg_geometry_columns WHERE table_name = ?',
    name,
  );
  const [geometry, system] = found.at(0)?.map(String) ?? [''];
  const all = columnsOf(database, name);
  const others = all.filter((column) => column.name.toLowerCase() !== geometry.toLowerCase());
  if (others.length === all.length) throw damaged('the GeoPackage', `no geometry in "${name}"`);
  const keys = others.filter(({ isKey }) => isKey);
  const key = keys.length === 1 && keys[0].type === 'integer' ? keys[0] : undefined;
  const columns = others.filter((column) => column !== key && !column.type.startsWith('blob'));
  return { name, geometry, key: key?.name, columns, crs: crsOf(database, system) };
}

function columnsOf(database: ForeignDatabase, table: string): Column[] {
  return database
    .select(['name', 'type', 'pk'], 'pragma_table_xinfo(?)', table)
    .map(([name, type, key]) => ({
      name: String(name),
      type: String(type).toLowerCase(),
      isKey: Boolean(key),
    }));
}

function crsOf(database: ForeignDatabase, system: string): string | undefined {
  if (UNDEFINED_SYSTEMS.includes(system)) return undefined;
  // An extension adds a column for the definitions that only WKT 2 can hold.
  const definitions = columnsOf(database, 'gpkg_spatial_ref_sys')
    .map(({ name }) => name)
    .filter((name) => /^definition\w*$/.test(name));
  const values = [
    "srs_name LIKE 'undefined%'",
    'upper(organization)',
    'organization_coordsys_id',
    ...definitions,
  ];
  const row = database.select(values, 'gpkg_spatial_ref_sys WHERE srs_id = ?', system).at(0);
  const [isUndefined, organization, code, ...texts] = row ?? [0, 'EPSG', system];
  if (isUndefined) return undefined;
  const wkt = texts.map(String).find((text) => text.includes('['));
  return wkt && organization !== 'EPSG' ? wkt : `${organization}:${code} ${wkt ?? ''}`;
}

function* readRows(database: ForeignDatabase, table: Table, file: DataFile): Generator<Batch> {
  const { columns } = table;
  const total = Number(database.select(['count(*)'], quote(table.name))[0][0]);
  const texts = columns.filter(({ type }) => type.startsWith('text'));
  const others = columns.filter((column) => !texts.includes(column));
  const groups = Array.from({ length: Math.ceil(texts.length / MAX_TEXTS_TOGETHER) }, (_, i) =>
    texts.slice(i * MAX_TEXTS_TOGETHER, (i + 1) * MAX_TEXTS_TOGETHER),
  );
  const places = columns.map((column) => {
    const group = groups.findIndex((members) => members.includes(column));
    return { group, at: (groups[group] ?? others).indexOf(column) };
  });
  const values = [
    ...others.map(({ name }) => plain(quote(name))),
    plain(table.key ? quote(table.key) : 'NULL'),
    binary(quote(table.geometry)),
    ...groups.map((members) => together(members.map(({ name }) => quote(name)))),
  ];
  let features: RawFeature[] = [];
  let count = 0;
  let bytes = 0;
  const takeBatch = (): Batch => {
    const first = count - features.length;
    const batch = { features, placeOf: (index: number) => `row ${first + index + 1}` };
    [features, bytes] = [[], 0];
    file.fractionRead = count / total;
    return batch;
  };
  for (const row of database.rows(values, quote(table.name))) {
    const blob = row[others.length + 1] as Uint8Array | null;
    count++;
    try {
      const properties: Properties = {};
      const cells = row
        .slice(others.length + 2)
        .map((json) => JSON.parse(database.toCell(json) as string) as unknown[]);
      for (let i = 0; i < columns.length; i++) {
        const { group, at } = places[i];
        const value = group >= 0 ? cells[group][at] : database.toCell(row[at]);
        if (value === null) continue;
        const isBoolean = columns[i].type === 'boolean' && typeof value === 'bigint';
        setProperty(properties, columns[i].name, isBoolean ? value !== 0n : value);
      }
      const id = database.toCell(row[others.length]);
      features.push({ id, properties, geometry: blob && parseGeometry(blob) });
    } catch (error) {
      throw located(asDamage(error, 'the GeoPackage'), `row ${count}`);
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
