import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasPostgres, type Postgres, startPostgres } from '../../../support/postgres.js';
import { startServer, type TestServer } from '../../../support/server.js';

// For the reader, the policy makes a full count endless, however fast the machine is.
const SCHEMA = `
  CREATE TABLE many AS SELECT i % 4 AS kind,
    ST_SetSRID(ST_Point(i % 100 / 10.0, 50), 4326)::geometry(Point, 4326) AS geom
    FROM generate_series(1, 200000) AS i;
  ANALYZE many;
  CREATE ROLE reader LOGIN PASSWORD 'reader';
  GRANT SELECT ON many TO reader;
  ALTER TABLE many ENABLE ROW LEVEL SECURITY;
  CREATE POLICY slow ON many USING (
    (SELECT CASE WHEN current_query() ~ 'TABLESAMPLE' THEN true ELSE pg_sleep(600) IS NULL END));
  CREATE TABLE odd (id int PRIMARY KEY, depth float8, until timestamptz, tags jsonb, geom geometry(Point, 4326));
  INSERT INTO odd VALUES
    (1, -1.7976931348623157e308, 'infinity', '{}', 'POINT(1 1)'), (2, 5, NULL, '{}', 'POINT(2 2)'),
    (3, 0, NULL, '{}', ST_Point('NaN', 'NaN')), (4, 0, NULL, '{}', ST_Point('Infinity', 'Infinity')),
    (5, 0, NULL, '{}', 'POINT EMPTY');
  CREATE TABLE astray AS SELECT 'SRID=25832;POINT(32500000 5500000)'::geometry AS geom;`;

describe.skipIf(!hasPostgres())('large and untidy tables', () => {
  let db: Postgres;
  let server: TestServer;

  beforeAll(async () => {
    db = await startPostgres({ settings: { autovacuum: 'off' } });
    await db.query(SCHEMA);
    const sources = { odd: { input: db.url }, copy: { input: db.url, table: 'odd', mirror: true } };
    server = await startServer([db.url], { config: { sources, cut_timeout: '2m', ttl: '1h' } });
  });
  afterAll(() => db.close());

  test('stats are exact if there is time, and are kept as long as tiles', async () => {
    const stats = await server.json('/many/stats?fields=');
    expect(stats).toEqual({
      featureCount: 200_000,
      bounds: [0, 50, 9.9, 50],
      kinds: ['point'],
      fields: [],
    });
    await db.query(`DELETE FROM many WHERE ctid = '(1,1)'`);
    expect(await server.json('/many/stats?fields=')).toEqual(stats);
  });

  test('stats that would outlast the timeout are estimated, and say so', async () => {
    const url = db.urlOf('postgres', 'reader', 'reader');
    const hurried = await startServer([url], { config: { cut_timeout: '4s' } });
    const stats = await hurried.json('/many/stats?fields=kind&filter=kind<2');
    expect(stats).toMatchObject({ estimated: true, bounds: [0, 50, 9.9, 50] });
    expect(stats.featureCount / 100_000).toBeCloseTo(1, 0);
    expect(stats.fields).toMatchObject([{ count: stats.featureCount, distinct: 2, max: 1 }]);
    await hurried.stop();
  });

  test.for(['odd', 'copy'])('%s takes infinities and the largest double', async (name) => {
    const { numberMatched, features } = await server.json(`/${name}/features`);
    expect(numberMatched).toBe(2);
    expect(features).toMatchObject([{ id: 1, properties: { until: 'infinity' } }, { id: 2 }]);
    expect(await server.json(`/${name}/stats?fields=depth`)).toMatchObject({
      bounds: [1, 1, 2, 2],
      fields: [{ min: -Number.MAX_VALUE, max: 5, histogram: [1, ...Array(18).fill(0), 1] }],
    });
  });

  test('a field with a NUL in its name is one that no row has', async () => {
    expect((await server.json('/odd/features/2?fields=a%00,depth')).properties).toEqual({
      depth: 5,
    });
  });

  test('a row that cannot be transformed is named as the cause', async () => {
    expect((await server.json('/astray/features')).detail).toMatch(/impossible in its SRID/);
  });
});
