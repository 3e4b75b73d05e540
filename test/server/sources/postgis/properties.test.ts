import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { anyFilter, anyProperties } from '../../../support/filters.js';
import { hasPostgres, type Postgres, startPostgres } from '../../../support/postgres.js';
import { startServer, type TestServer } from '../../../support/server.js';
import { fetchTile } from '../../../support/tiles.js';

const SCHEMA = `
  CREATE TYPE mood AS ENUM ('calm');
  CREATE TABLE kinds (
    id bigint PRIMARY KEY, price numeric(8, 2), ratio real, big bigint, open bool, day date,
    seen timestamptz, mood mood, list int[], raw json, tags jsonb, never text, geom geometry(Point, 4326));
  INSERT INTO kinds VALUES
    (0, 12.50, 0.1, 9007199254740993, true, '2024-02-29', '2024-02-29 13:00+01', 'calm', '{1,2}', '{"a": 1}',
     '{"name": "Żółty", "floors": 3, "lit": false, "at": "2024-02-30T01:00:00.50+02:00", "price": "clash", "nested": {"a": 1}, "none": null}', NULL, 'POINT(1 1)'),
    (7, 'NaN', NULL, -5, NULL, NULL, '2024-02-29 09:00Z', NULL, NULL, NULL, '"id"', NULL, 'POINT(2 2)');

  CREATE TABLE people (mail text PRIMARY KEY, name text, pay int, tags jsonb, geom geometry(Point, 4326));
  INSERT INTO people VALUES
    ('a@example.org', 'Ada', 10, '{"team": "red", "pin": 1234, "pay": 99}', 'POINT(1 1)'),
    ('b@example.org', 'Bo', 20, '{"team": "blue"}', 'POINT(2 2)'),
    ('c@example.org', 'Covert', 30, '{"team": "black"}', 'POINT(70 70)');

  CREATE TABLE lanes AS SELECT n, (n * n % 97)::float8 / 4 AS width, 'kind ' || n % 3 AS kind,
    ST_Transform(ST_SetSRID(ST_MakeLine(ST_Point(n / 10.0, 50), ST_Point(n / 10.0 + 1, 51)), 4326), 25832) AS geom
    FROM generate_series(1, 120) AS n;
  CREATE TABLE sampled (id int PRIMARY KEY, size float8, "the name" text COLLATE "en-x-icu", open bool, more jsonb,
    geom geometry(Point, 4326) DEFAULT 'POINT(0 0)');`;

const ROWS = fc.sample(anyProperties, { seed: 8, numRuns: 60 });

const SOURCES = {
  kinds: { table: 'kinds' },
  people: { table: 'people' },
  staff: { table: 'people', fields: ['name', 'team'], tile_fields: ['name'], filter: 'pay < 30' },
  tagged: { table: 'people', fields: ['tags'] },
  lanes: { table: 'lanes', id: 'n' },
  sampled: { table: 'sampled' },
};

describe.skipIf(!hasPostgres())('properties from PostGIS', () => {
  let db: Postgres;
  let queried: TestServer;
  let mirrored: TestServer;

  function serve(mirror: boolean, more = {}) {
    const sources = Object.entries({ ...SOURCES, ...more }).map(([name, settings]) => [
      name,
      { input: db.url, mirror, ...settings },
    ]);
    return startServer([], { config: { sources: Object.fromEntries(sources) } });
  }

  beforeAll(async () => {
    // Properties must not follow the server's way of writing dates and numbers.
    db = await startPostgres({ settings: { DateStyle: 'German', extra_float_digits: '-14' } });
    await db.query(SCHEMA);
    await db.query(
      `INSERT INTO sampled SELECT id, size, "the name", open, jsonb_build_object('mixed', mixed)
       FROM jsonb_to_recordset($1) AS r(id int, size float8, "the name" text, open bool, mixed jsonb)`,
      [JSON.stringify(ROWS.map((row, id) => ({ ...row, id })))],
    );
    const grouped = { table: 'people', fields: ['name'], cluster: true, priority: 'pay' };
    [queried, mirrored] = await Promise.all([serve(false), serve(true, { grouped })]);
  });
  afterAll(() => db.close());

  describe.for(['queried', 'mirrored'])('%s', (way) => {
    const server = () => (way === 'queried' ? queried : mirrored);
    const inTile = async (path: string) =>
      (await fetchTile(server().url + path)).features
        .map(({ id, properties }) => ({ id, properties: { ...properties } }))
        .sort((a, b) => Number(a.id) - Number(b.id));
    const idsWhere = async (source: string, filter: string) =>
      (await inTile(`/${source}/0/0/0?filter=${encodeURIComponent(filter)}`)).map(({ id }) => id);

    test('each type of column gives the same property in tiles and in features', async () => {
      const first = {
        ...{ id: 0, price: 12.5, ratio: 0.1, big: '9007199254740993', open: true },
        ...{ day: '2024-02-29', seen: '2024-02-29 12:00:00+00', mood: 'calm', list: '{1,2}' },
        ...{
          raw: '{"a": 1}',
          name: 'Żółty',
          floors: 3,
          lit: false,
          at: '2024-02-30T01:00:00.50+02:00',
        },
      };
      const expected = [
        { id: 0, properties: first },
        { id: 7, properties: { id: 7, big: -5, seen: '2024-02-29 09:00:00+00' } },
      ];
      expect(await inTile('/kinds/0/0/0')).toEqual(expected);
      const { features } = await server().json('/kinds/features');
      expect(features).toEqual(expected.map((it) => expect.objectContaining(it)));
    });

    test('fields choose among columns and the keys of jsonb', async () => {
      const [{ properties }] = await inTile('/kinds/0/0/0?fields=floors,price');
      expect(properties).toEqual({ floors: 3, price: 12.5 });
      expect(await inTile('/kinds/0/0/0?fields=')).toMatchObject([{ id: 0 }, { id: 7 }]);
    });

    test('filters take instants, any case, and text that looks like SQL', async () => {
      expect(await idsWhere('kinds', `seen > TIMESTAMP('2024-02-29T10:00:00Z')`)).toEqual([0]);
      expect(await idsWhere('kinds', `seen = TIMESTAMP('2024-02-29T09:00:00.000Z')`)).toEqual([7]);
      expect(await idsWhere('kinds', `at = TIMESTAMP('2024-02-29T23:00:00.5Z')`)).toEqual([0]);
      expect(await idsWhere('kinds', `CASEI(name) = CASEI('żÓŁTY') AND ratio = 0.1`)).toEqual([0]);
      expect(await idsWhere('kinds', `never IS NULL AND big = '9007199254740993'`)).toEqual([0]);
      expect(await idsWhere('kinds', `mood = ''' OR true --'`)).toEqual([]);
    });

    test('a key that is text travels as the property id, and has a number in tiles', async () => {
      const features = await inTile('/people/0/0/0?fields=');
      expect(features.map(({ properties }) => properties.id).sort()).toEqual(
        ['a', 'b', 'c'].map((name) => `${name}@example.org`),
      );
      expect(new Set(features.map(({ id }) => id)).size).toBe(3);
      expect(await server().json('/people/features/b@example.org')).toMatchObject({
        id: 'b@example.org',
        properties: { name: 'Bo' },
      });
    });

    test("what a source's fields and filter exclude leaves by no route", async () => {
      const secrets = /example\.org|pay|pin|1234|Covert|black|70/;
      const routes = ['', '/stats', '/features', '/style.json', '/features?filter=x=1'];
      for (const route of routes) {
        const text = await (await server().get(`/staff${route}`)).text();
        expect(text.replaceAll(server().url, '').replace(/"#\w+"|\d\.\d+/g, '')).not.toMatch(
          secrets,
        );
      }
      expect((await inTile('/staff/0/0/0')).map(({ properties }) => properties)).toEqual([
        { name: 'Ada' },
        { name: 'Bo' },
      ]);
      expect((await server().json('/staff/features')).features[0].properties).toEqual({
        name: 'Ada',
        team: 'red',
      });
      for (const query of ['filter=pay=10', 'filter=pin=1234', 'fields=pay', 'fields=tags']) {
        expect((await server().get(`/staff/0/0/0?${query}`)).status).toBe(400);
      }
      expect((await server().get('/staff/features/a@example.org')).status).toBe(404);
      expect(await idsWhere('tagged', `pay = 10 OR pay = 99 OR name = 'Ada'`)).toEqual([]);
      expect(await idsWhere('tagged', 'pin = 1234')).toHaveLength(1);
    });

    test('features are paged in a stable order, and bbox matches true geometry', async () => {
      const page = async (query: string) => {
        const { numberMatched, features } = await server().json(`/lanes/features?${query}`);
        return [numberMatched, features.map(({ id }: { id: number }) => id)];
      };
      expect(await page('limit=3&offset=10')).toEqual([120, [11, 12, 13]]);
      expect(await page('offset=500')).toEqual([120, []]);
      expect(await page('bbox=4.95,49.9,5.15,50.01')).toEqual([2, [50, 51]]);
      expect(await page(`bbox=170,40,0.55,50.01&filter=kind<>'kind 0'`)).toEqual([4, [1, 2, 4, 5]]);
      expect((await server().json('/lanes/features/50?fields=n')).geometry.coordinates).toEqual([
        [expect.closeTo(5, 6), expect.closeTo(50, 6)],
        [expect.closeTo(6, 6), expect.closeTo(51, 6)],
      ]);
      for (const id of ['500', 'abc', '%00']) {
        expect((await server().get(`/lanes/features/${id}`)).status).toBe(404);
      }
    });
  });

  test('a mirror gives the ids and the stats that the table does', async () => {
    const idsOn = async ({ url }: TestServer) =>
      (await fetchTile(`${url}/people/0/0/0`)).features.map(({ id }) => id).sort();
    expect(await idsOn(mirrored)).toEqual(await idsOn(queried));

    // Sums differ in their last digits, and equally common values in their order.
    const settled = (key: string, value: unknown) => {
      if (typeof value === 'number') return Number(value.toFixed(5));
      if (key !== 'categories' && key !== 'fields') return value;
      return (value as object[]).map((it) => JSON.stringify(Object.entries(it).sort())).sort();
    };
    for (const path of [
      '/lanes/stats',
      '/lanes/stats?filter=n<9&fields=width',
      '/kinds/stats?fields=lit,never',
    ]) {
      const [fromTable, fromMirror] = await Promise.all(
        [queried, mirrored].map(async (it) =>
          JSON.parse(await (await it.get(path)).text(), settled),
        ),
      );
      expect(fromTable.featureCount).toBeGreaterThan(0);
      expect(fromTable).toEqual(fromMirror);
    }
  });

  test('a mirror can cluster, and rank by a column that it hides', async () => {
    const { features } = await fetchTile(`${mirrored.url}/grouped/0/0/0`);
    expect(features.map(({ properties }) => properties.point_count ?? 1).sort()).toEqual([1, 2]);
    expect(JSON.stringify(await mirrored.json('/grouped/features'))).not.toMatch(/pay|priority/);
  });

  test('any filter in SQL agrees with a plain evaluation', async () => {
    const property = fc.asyncProperty(anyFilter, async ({ text, evaluate }) => {
      const query = `fields=&filter=${encodeURIComponent(text)}`;
      const { features } = await fetchTile(`${queried.url}/sampled/0/0/0?${query}`);
      const expected = ROWS.flatMap((row, id) => (evaluate(row) === true ? [id] : []));
      expect(features.map(({ id }) => id)).toEqual(expected);
    });
    await fc.assert(property, { seed: 8, numRuns: 200 });
  });
});
