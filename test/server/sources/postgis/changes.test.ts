import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { listenTo } from '../../../support/live.js';
import { hasPostgres, type Postgres, startPostgres } from '../../../support/postgres.js';
import { eventually, startServer, type TestServer } from '../../../support/server.js';
import { fetchTile } from '../../../support/tiles.js';

const TABLES = ['usual', 'kept', 'told', 'counted', 'behind_view', 'behind_query'];

describe.concurrent.skipIf(!hasPostgres())('changes in PostGIS', () => {
  let db: Postgres;
  let server: TestServer;

  const countIn = async (source: string) =>
    (await fetchTile(`${server.url}/${source}/0/0/0`)).features.length;
  const shows = (source: string, count: number) =>
    eventually(async () => expect(await countIn(source)).toBe(count));
  const addTo = (table: string) =>
    db.query(
      `INSERT INTO ${table} VALUES (ST_Transform('SRID=4326;POINT(-60 -30)'::geometry, 3857))`,
    );
  const printedSql = (table: string) =>
    String(server.logs.find((line) => String(line.sql).includes(`"${table}"`))?.sql);

  beforeAll(async () => {
    db = await startPostgres();
    await db.query(
      TABLES.map(
        (name) =>
          `CREATE TABLE ${name} (geom geometry(Point, 3857)); INSERT INTO ${name} VALUES ('POINT(0 0)');`,
      ).join('') + 'CREATE VIEW seen AS TABLE behind_view',
    );
    const input = db.url;
    const sources = {
      usual: { input },
      kept: { input, ttl: '1h' },
      told: { input, notify: true, ttl: '1h' },
      told_mirror: { input, table: 'told', mirror: true },
      counted: { input, mirror: true },
      seen: { input, mirror: true, refresh: '200ms' },
      asked: { input, sql: 'TABLE behind_query;', notify: ['behind_query'], ttl: '1h' },
    };
    server = await startServer([], { config: { sources } });
    await eventually(async () =>
      expect(
        await db.query(`SELECT FROM pg_stat_activity WHERE query ~ '^LISTEN|^SELECT$'`),
      ).toHaveLength(1),
    );
  });
  afterAll(() => db.close());

  /** The server counts no write of this session, so only a notification can show it. */
  const addUncounted = (table: string, andThen = '') =>
    db.query(`SET track_counts = off; INSERT INTO ${table} VALUES ('POINT(9 9)'); ${andThen}`);

  test('by default a row far outside the old extent shows in any tile asked for two seconds later', async () => {
    expect([await countIn('kept'), await countIn('usual')]).toEqual([1, 1]);
    await Promise.all([addTo('kept'), addTo('usual')]);
    const written = performance.now();
    await eventually(() => expect(performance.now() - written).toBeGreaterThan(1900));
    expect(await countIn('usual')).toBe(2);
    expect(await countIn('kept')).toBe(1);
  });

  test('the trigger that is printed makes tables and mirrors follow, and maps hear of it', async () => {
    expect(await db.query('SELECT FROM pg_trigger')).toEqual([]);
    await db.query(printedSql('told'));
    const events = await listenTo(`${server.url}/_/events?sources=told`);
    expect([await countIn('told'), await countIn('told_mirror')]).toEqual([1, 1]);
    await addUncounted('told');
    await Promise.all([shows('told', 2), shows('told_mirror', 2)]);
    await eventually(() => expect(events.events).not.toEqual([]));
    events.close();
  });

  test('a query follows the tables that it lists', async () => {
    expect(await countIn('asked')).toBe(1);
    await addUncounted('behind_query', `NOTIFY tilewright, 'public.behind_query'`);
    await shows('asked', 2);
  });

  test('a mirror follows a table from which no notification comes', async () => {
    await addTo('counted');
    await shows('counted', 2);
    await db.query('TRUNCATE counted');
    await shows('counted', 0);
  });

  test('a mirror is read again at its interval', async () => {
    await addTo('behind_view');
    await shows('seen', 2);
  });
});
