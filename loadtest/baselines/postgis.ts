import type { Feature } from 'geojson';
import pg from 'pg';
import type { DataSet } from '../data-sets/index.js';
import { buffer, extent, tolerance, type Cutter } from './cutter.js';
import { EQUATOR_METRES, loadTable, startTileDatabase } from './postgis-table.js';

/** ST_AsMVT in a prepared statement, over one loopback connection. */
export default async function open({ name }: DataSet, features: Feature[]): Promise<Cutter> {
  const db = await startTileDatabase();
  const columns = await loadTable(db, name, features);
  const client = new pg.Client({ connectionString: db.url });
  await client.connect();
  // Planning each tile anew would cost more than cutting a light one.
  await client.query('SET plan_cache_mode = force_generic_plan');

  const query = plainTileQuery(name, columns);
  return {
    async cut({ z, x, y }) {
      const { rows } = await client.query<{ bytes: Buffer }>({ ...query, values: [z, x, y] });
      return rows[0].bytes;
    },
    async close() {
      await client.end();
      await db.close();
    },
  };
}

/** A statement to prepare, which takes z, x and y. */
export function plainTileQuery(name: string, columns: string[]): pg.QueryConfig {
  const simplified = `ST_Simplify(geom, ${(EQUATOR_METRES * tolerance) / extent} / 2 ^ $1::integer)`;
  const text = `
    SELECT ST_AsMVT(tile, '${name}', ${extent}, 'geom', 'id') AS bytes FROM (
      SELECT ${['id', ...columns]},
        ST_AsMVTGeom(${simplified}, ST_TileEnvelope($1, $2, $3), ${extent}, ${buffer}) AS geom
      FROM ${name}
      WHERE geom && ST_TileEnvelope($1, $2, $3, margin => ${buffer / extent})
    ) AS tile`;
  return { name, text };
}
