/** Tiles straight from the database, with no HTTP, queue, cache or transaction around them. */
import pg from 'pg';
import { loadConfig } from '../../../dist/server/config/load.js';
import { named } from '../../../dist/server/postgres/sql.js';
import { Postgis } from '../../../dist/server/sources/postgis/connection.js';
import {
  type FoundRelation,
  relationsQuery,
} from '../../../dist/server/sources/postgis/discover.js';
import { inspect } from '../../../dist/server/sources/postgis/inspect.js';
import { Publication } from '../../../dist/server/sources/postgis/sql/publication.js';
import { tileQuery } from '../../../dist/server/sources/postgis/sql/tile.js';
import { DEFAULT_TILE_SETTINGS } from '../../../dist/workers/common/layer.js';
import type { TileAddress } from '../../../dist/workers/common/mercator.js';
import { resolveTarget } from '../../../dist/workers/common/postgres/connect.js';
import { pack } from '../../../dist/workers/pack.js';

export type QueryOf = (address: TileAddress) => pg.QueryConfig;

/** The very statement that the server sends for a tile of this table, with no budget. */
export async function ourQuery(url: string, table: string): Promise<QueryOf> {
  const postgis = new Postgis(url, await resolveTarget(url), await loadConfig({}, {}));
  try {
    const schema = await postgis.locate(postgis.chore());
    const relations = await postgis.rows<FoundRelation>(relationsQuery(schema));
    const relation = relations.find(({ name }) => name === table)!;
    const found = { from: named(table), relation, geometry: relation.geometries[0] };
    const publication = new Publication(await inspect(postgis, found, undefined), {});
    const settings = { ...DEFAULT_TILE_SETTINGS, maxTileSize: 0, layer: table };
    return (address) => tileQuery(publication, { ...settings, ...address }).toStatement();
  } finally {
    postgis.database.close();
  }
}

/** Keeps `connections` busy until each tile is fetched, hashed and compressed. */
export async function runDirectly(
  url: string,
  connections: number,
  queries: pg.QueryConfig[],
): Promise<{ perSecond: number; bodyBytes: number }> {
  const clients = Array.from({ length: connections }, () => new pg.Client(url));
  await Promise.all(clients.map((client) => client.connect()));
  // A new connection has yet to load PostGIS.
  await Promise.all(clients.map((client) => client.query(queries[0])));
  const pending = queries.values();
  const started = performance.now();
  let bodyBytes = 0;
  await Promise.all(
    clients.map(async (client) => {
      for (const query of pending) {
        const { rows } = await client.query<{ bytes: Buffer }>(query);
        bodyBytes += pack(rows[0].bytes, 'br').body.length;
      }
    }),
  );
  const perSecond = queries.length / ((performance.now() - started) / 1000);
  await Promise.all(clients.map((client) => client.end()));
  return { perSecond, bodyBytes };
}
