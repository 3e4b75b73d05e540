import type { Feature, Geometry } from 'geojson';
import pg from 'pg';
import { startPostgres, type Postgres } from '../../test/support/postgres.js';
import { latitudeToY, longitudeToX, WORLD_SIZE } from '../../workers/common/mercator.js';
import { positionsOf } from '../data-sets/positions.js';

export const EQUATOR_METRES = 2 * Math.PI * 6_378_137;

/** With more keys than this, properties go into one `jsonb` column, as OpenStreetMap tags do. */
const MAX_COLUMNS = 32;
const BATCH_CHARACTERS = 4_000_000;

/** A throwaway cluster, set up for tiles: the data fits in memory, and a query takes one core. */
export function startTileDatabase(): Promise<Postgres> {
  return startPostgres({
    settings: {
      shared_buffers: '1GB',
      work_mem: '64MB',
      random_page_cost: '1.1',
      jit: 'off',
      max_parallel_workers_per_gather: '0',
      autovacuum: 'off',
    },
  });
}

/**
 * Makes a table with `id`, `geom` in EPSG:3857 and the properties, indexed and clustered by place.
 * Returns the quoted names of the property columns.
 */
export async function loadTable(
  db: Postgres,
  name: string,
  features: Feature[],
): Promise<string[]> {
  const table = pg.escapeIdentifier(name);
  const index = pg.escapeIdentifier(`${name}_geom`);
  const columns = columnsOf(features);
  const definitions = columns.map((column) => `${column.name} ${column.type}`);
  const values = columns.map((column) => `(${column.value})::${column.type}`);
  await db.query(
    `CREATE TABLE ${table} (${['id bigint PRIMARY KEY', 'geom geometry(Geometry, 3857)', ...definitions]})`,
  );
  for (const batch of batchesOf(features)) {
    await db.query(
      `INSERT INTO ${table}
       SELECT ${['id', 'ST_SetSRID(ST_GeomFromGeoJSON(geometry), 3857)', ...values]}
       FROM json_to_recordset($1) AS feature(id bigint, geometry text, properties jsonb)`,
      [batch],
    );
  }
  await db.query(
    `CREATE INDEX ${index} ON ${table} USING gist (geom); CLUSTER ${table} USING ${index}`,
  );
  await db.query(`VACUUM ANALYZE ${table}`);
  return columns.map((column) => column.name);
}

function columnsOf(features: Feature[]): { name: string; type: string; value: string }[] {
  const types = new Map<string, string>();
  for (const { properties } of features) {
    for (const [key, value] of Object.entries(properties ?? {})) {
      const isInteger = Number.isInteger(value) && types.get(key) !== 'text';
      types.set(key, isInteger ? 'bigint' : 'text');
    }
  }
  if (types.size > MAX_COLUMNS) return [{ name: 'tags', type: 'jsonb', value: 'properties' }];
  return Array.from(types, ([key, type]) => ({
    name: pg.escapeIdentifier(key),
    type,
    value: `properties ->> ${pg.escapeLiteral(key)}`,
  }));
}

function* batchesOf(features: Feature[]): Generator<string> {
  let rows: string[] = [];
  let size = 0;
  for (const { id, properties, geometry } of features) {
    const row = JSON.stringify({ id, properties, geometry: inMetres(geometry) });
    rows.push(row);
    size += row.length;
    if (size < BATCH_CHARACTERS) continue;
    yield `[${rows}]`;
    [rows, size] = [[], 0];
  }
  yield `[${rows}]`;
}

/** To the centimetre. ST_Transform would not clamp the poles as the other contenders do. */
function inMetres(geometry: Geometry): Geometry {
  const metres = (world: number): number =>
    Math.round((world * EQUATOR_METRES * 100) / WORLD_SIZE) / 100;
  const projected = structuredClone(geometry);
  for (const position of positionsOf(projected)) {
    position[0] = metres(longitudeToX(position[0]));
    position[1] = metres(-latitudeToY(position[1]));
  }
  return projected;
}
