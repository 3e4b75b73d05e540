import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasPostgres, type Postgres, startPostgres } from '../../../support/postgres.js';
import { eventually, runProgram, startServer, type TestServer } from '../../../support/server.js';
import { fetchTile } from '../../../support/tiles.js';

const ODD = `we"ird'; --$1 é`;

const SCHEMA = `
  CREATE SCHEMA north; CREATE SCHEMA south; CREATE SCHEMA tilewright_state;
  CREATE DOMAIN place AS geometry(Point, 4326);
  CREATE TABLE wells (id int PRIMARY KEY, name text, owner text, geom place);
  CREATE INDEX ON wells USING gist (geom);
  INSERT INTO wells VALUES (1, 'old', 'Ada', 'POINT(10 50)'), (2, 'new', 'Bo', 'POINT(11 51)');
  COMMENT ON TABLE wells IS '{"attribution": "Water board", "minzoom": 0, "maxzoom": 9, "version": "1.2.3"}';
  CREATE VIEW moved AS SELECT name, ST_Transform(geom, 25832) AS geom FROM wells;
  CREATE MATERIALIZED VIEW kept AS SELECT name, geom::geography FROM wells;
  CREATE TABLE north.roads AS SELECT geom FROM wells;
  CREATE TABLE south.roads AS SELECT geom FROM wells;
  CREATE TABLE trips AS SELECT geom AS start, geom AS finish FROM wells;
  CREATE TABLE health AS SELECT geom FROM wells;
  CREATE TABLE tilewright_state.extra AS SELECT geom FROM wells;
  CREATE TABLE unplaced AS SELECT 'POINT(530000 180000)'::geometry AS geom;
  CREATE TABLE plain (name text);
  CREATE TABLE "we""ird'; --$1 é" AS
    SELECT 1 AS "a""b", 2 AS tile, 3 AS geom, 4 AS mvt_geometry, 5 AS c0, 6 AS t, 7 AS degrees, 8 AS key,
      geom AS "the 'shape'" FROM wells LIMIT 1;
  CREATE TABLE sales (day int, buyer text, geom place) PARTITION BY RANGE (day);
  CREATE TABLE sales_1 PARTITION OF sales DEFAULT;
  CREATE ROLE guest LOGIN PASSWORD 'p@ss/word';
  GRANT SELECT (id, name, geom) ON wells TO guest;

  CREATE FUNCTION echo(zoom int, x int, y int, query json) RETURNS bytea AS $$ BEGIN
    IF query->>'n' = '13' THEN RAISE 'n must not be 13'; END IF;
    RETURN (SELECT ST_AsMVT(t, 'said') FROM (
      SELECT ST_Point(1, 1) AS geom, concat_ws('/', zoom, x, y) AS address, query::text, (query->>'n')::int AS n) t);
  END $$ LANGUAGE plpgsql;
  COMMENT ON FUNCTION echo IS '{"description": "Echoes", "center": null, "vector_layers": [{"id": "said", "fields": {"n": "Number"}}]}';
  CREATE FUNCTION keyed(z int, x int, y int, q jsonb) RETURNS TABLE (mvt bytea, key text)
    AS $$ SELECT echo(z, x, y, q::json), 'key' WHERE z > 0 $$ LANGUAGE sql;
  CREATE FUNCTION picture("Z" int, x int, y int, OUT png bytea) AS $$ SELECT nullif(repeat('P', $1), '')::bytea $$ LANGUAGE sql;
  COMMENT ON FUNCTION picture IS '{"content_type": "image/png"}';
  CREATE FUNCTION vandal(z int, x int, y int) RETURNS bytea AS $$ DELETE FROM wells RETURNING ''::bytea $$ LANGUAGE sql;
  CREATE FUNCTION other_names(a int, b int, c int) RETURNS bytea AS $$ SELECT ''::bytea $$ LANGUAGE sql;
  CREATE FUNCTION other_result(z int, x int, y int, OUT a text, OUT b bytea) AS $$ SELECT '', ''::bytea $$ LANGUAGE sql;`;

describe.skipIf(!hasPostgres())('finding sources in PostGIS', () => {
  let db: Postgres;
  let server: TestServer;
  const namesOn = async (it: TestServer) => Object.keys((await it.json('/catalog')).tiles);
  const propertiesAt = async (it: TestServer, path: string) =>
    (await fetchTile(it.url + path)).features.map(({ properties }) => ({ ...properties }));

  beforeAll(async () => {
    db = await startPostgres();
    await db.query(SCHEMA);
    server = await startServer([db.url]);
  });
  afterAll(() => db.close());

  test('tables, views and functions are published, and names that clash are qualified', async () => {
    expect(await namesOn(server)).toEqual(
      ['echo', 'kept', 'keyed', 'moved', 'north.roads', 'picture', 'public.health', 'sales']
        .concat(['sales_1', 'south.roads', 'trips.finish', 'trips.start', 'unplaced', 'vandal'])
        .concat([ODD, 'wells']),
    );
    for (const name of ['kept', 'moved', 'north.roads', 'trips.start', 'wells']) {
      const { layers } = await fetchTile(`${server.url}/${name}/1/1/0`);
      expect(layers).toMatchObject([{ name, features: { length: 2 } }]);
    }
  });

  test("Martin's names work too, unlisted, and name the layer", async () => {
    const aliases = {
      roads: 'north.roads.geom',
      'roads.1': 'south.roads.geom',
      trips: 'public.trips.finish',
      'trips.1': 'public.trips.start',
      'health.1': 'public.health.geom',
      'we-ird------1--': `public.${ODD}.the 'shape'`,
    };
    for (const [name, description] of Object.entries(aliases)) {
      expect(await server.json(`/${name}`)).toMatchObject({ description });
      expect((await fetchTile(`${server.url}/${name}/0/0/0`)).layers).toMatchObject([{ name }]);
      expect(server.logs.filter(({ source }) => source === name)).toEqual([]);
    }
  });

  test('the parents and children of a table with limits are not published without them', async () => {
    const input = await db.createDatabase('family');
    await db.query(
      `CREATE TABLE elder (secret text, geom geometry(Point, 4326));
       CREATE TABLE middle (name text) INHERITS (elder); CREATE TABLE sibling () INHERITS (elder);
       CREATE TABLE child () INHERITS (middle); CREATE TABLE grandchild () INHERITS (child)`,
      [],
      input,
    );
    const sources = { middle: { input, fields: ['name'] } };
    const family = await startServer([input], { config: { sources } });
    expect(await namesOn(family)).toEqual(['middle', 'sibling']);
    expect((await family.get('/child')).status).toBe(404);
    await family.stop();
  });

  test('odd names stay names, on every route', async () => {
    const path = `/${encodeURIComponent(ODD)}`;
    const properties = {
      'a"b': 1,
      tile: 2,
      geom: 3,
      mvt_geometry: 4,
      c0: 5,
      t: 6,
      degrees: 7,
      key: 8,
    };
    const filter = `?filter=${encodeURIComponent('"a""b" = 1')}`;
    const { layers } = await fetchTile(`${server.url}${path}/0/0/0${filter}`);
    expect(layers).toMatchObject([{ name: ODD, features: [{ properties }] }]);
    expect(await server.json(`${path}/features?bbox=0,0,20,60`)).toMatchObject({
      features: [{ properties }],
    });
    expect((await server.json(`${path}/stats`)).fields).toHaveLength(8);
  });

  test("TileJSON has the fields, the whole world and the table's comment", async () => {
    expect(await server.json('/wells')).toMatchObject({
      description: 'public.wells.geom',
      attribution: 'Water board',
      version: '1.2.3',
      maxzoom: 9,
      bounds: [-180, expect.closeTo(-85, 0), 180, expect.closeTo(85, 0)],
      vector_layers: [{ id: 'wells', fields: { id: 'Number', name: 'String', owner: 'String' } }],
    });
    expect((await server.get('/wells/10/0/0')).status).toBe(404);
  });

  test('a missing index gets one warning, whose statement mends it', async () => {
    const warnings = (source: string) => server.logs.filter((line) => line.source === source);
    expect([...warnings('wells'), ...warnings('moved')]).toEqual([]);
    expect(warnings(ODD)).toHaveLength(1);
    await db.query(/CREATE INDEX.*/s.exec(warnings(ODD)[0].msg)![0]);
    expect(await db.query('SELECT FROM pg_indexes WHERE tablename = $1', [ODD])).toHaveLength(1);
  });

  test('geometry with no SRID is listed with the mend, and not guessed at', async () => {
    expect((await server.json('/catalog')).tiles.unplaced).toMatchObject({
      state: 'failed',
      error: expect.stringMatching(/no SRID.*crs/),
    });
  });

  test('tables and columns come and go without a restart', async () => {
    await db.query('CREATE TABLE later AS SELECT 1 AS a, geom FROM wells LIMIT 1');
    await eventually(async () =>
      expect(await propertiesAt(server, '/later/0/0/0')).toEqual([{ a: 1 }]),
    );
    await db.query('ALTER TABLE later RENAME a TO b');
    await eventually(async () =>
      expect(await propertiesAt(server, '/later/0/0/0')).toEqual([{ b: 1 }]),
    );
    await db.query('DROP TABLE later');
    await eventually(async () => expect((await server.get('/later')).status).toBe(404));
  });

  test('a function gets every parameter but the token, as JSON where it is JSON', async () => {
    const query = '?token=t&n=7&big=12345678901234567890&list=[1,2]&text=a"b&filter=((';
    expect(await propertiesAt(server, `/echo/2/1/3${query}`)).toEqual([
      {
        address: '2/1/3',
        n: 7,
        query: String.raw`{"n":7,"big":12345678901234567890,"list":[1,2],"text":"a\"b","filter":"(("}`,
      },
    ]);
    expect(await propertiesAt(server, '/keyed/1/0/0?n=1')).toMatchObject([{ n: 1 }]);
    expect(await propertiesAt(server, '/keyed/1/0/0?n=2')).toMatchObject([{ n: 2 }]);
    expect((await server.get('/keyed/0/0/0')).status).toBe(204);
  });

  test("a function's comment adds to TileJSON, and may make its tiles images", async () => {
    const tileJson = await server.json('/echo?n=1');
    expect(tileJson).toMatchObject({ description: 'Echoes', vector_layers: [{ id: 'said' }] });
    expect(tileJson).not.toHaveProperty('center');
    expect(tileJson.tiles[0]).toMatch(/\?n=1$/);
    const image = await server.get('/picture/3/0/0.png');
    expect([image.headers.get('content-type'), await image.text()]).toEqual(['image/png', 'PPP']);
    expect((await server.get('/picture/0/0/0')).status).toBe(404);
  });

  test('parameters that a function refuses are a 400', async () => {
    expect(await server.json('/echo/0/0/0?n=13')).toMatchObject({
      status: 400,
      detail: 'n must not be 13',
    });
    expect((await server.get('/echo/0/0/0?n=many')).status).toBe(400);
  });

  test('a function cannot write', async () => {
    expect((await server.get('/vandal/0/0/0')).ok).toBe(false);
    expect(await db.query('SELECT FROM wells')).toHaveLength(2);
  });

  test('only what the user may read is published', async () => {
    const guest = await startServer([db.urlOf('postgres', 'guest', 'p@ss/word')]);
    expect(await namesOn(guest)).toEqual(['echo', 'keyed', 'picture', 'vandal', 'wells']);
    expect(await propertiesAt(guest, '/wells/0/0/0')).toEqual([
      { id: 1, name: 'old' },
      { id: 2, name: 'new' },
    ]);
    expect((await guest.json('/wells/features?limit=1')).numberMatched).toBe(2);
    await guest.stop();
  });

  test('the configuration limits the schemas and names sources, whose tables are not published again', async () => {
    const input = db.url;
    const sql = 'SELECT id * 10 AS n, ST_Buffer(geom, 1) AS zone FROM wells -- wide';
    const named = await startServer([], {
      config: {
        inputs: [input],
        schemas: ['public', 'north', 'tilewright_state'],
        sources: {
          water: { input, table: 'public.WELLS', layer: 'well', fields: ['name'] },
          shops: { input, table: 'sales', fields: ['day'] },
          ends: { input, table: 'trips', geometry: 'finish' },
          zones: { input, sql, id: 'n' },
          london: { input, table: 'unplaced', crs: 'EPSG:27700' },
          said: { input, function: 'echo' },
        },
      },
    });
    expect(await namesOn(named)).toEqual(
      [
        'ends',
        'kept',
        'keyed',
        'london',
        'moved',
        'picture',
        'public.health',
        'roads',
        'said',
      ].concat(['shops', 'vandal', 'water', ODD, 'zones']),
    );
    expect((await fetchTile(`${named.url}/water/0/0/0`)).layers[0].name).toBe('well');
    expect((await fetchTile(`${named.url}/zones/0/0/0`)).features).toMatchObject([
      { id: 10 },
      { id: 20 },
    ]);
    expect(await propertiesAt(named, '/london/10/511/340')).toHaveLength(1);
    await named.stop();
  });

  test('a name in two databases goes to the first, though the second answers sooner', async () => {
    const first = await db.createDatabase('first');
    await db.query(
      `CREATE TABLE wells AS SELECT 'SRID=4326;POINT(1 1)'::geometry AS first`,
      [],
      first,
    );
    const both = await startServer([`${first}?options=-c%20post_auth_delay%3D1`, db.url]);
    expect((await both.json('/wells')).description).toBe('public.wells.first');
    expect((await both.json('/public.wells')).description).toBe('public.wells.geom');
    await both.stop();
  });

  test('PostGIS may lie outside the search path', async () => {
    const url = await db.createDatabase('apart', { postgis: false });
    await db.query(
      `CREATE SCHEMA "Gis"; CREATE EXTENSION postgis SCHEMA "Gis";
       CREATE TABLE spots AS SELECT 'SRID=2056;POINT(2600000 1200000)'::"Gis".geometry AS geom`,
      [],
      url,
    );
    const apart = await startServer([url]);
    expect(await propertiesAt(apart, '/spots/0/0/0')).toHaveLength(1);
    await apart.stop();
  });

  test.concurrent.for([
    [{ table: 'absent' }, /"absent" is not a readable table/],
    [{ table: 'tilewright_state.extra' }, /is not a readable table/],
    [{ table: 'roads' }, /north\.roads and south\.roads/],
    [{ table: 'trips' }, /geometry.*start, finish/],
    [{ table: 'wells', fields: ['Name'] }, /did you mean name/],
    [{ table: 'wells', cluster: true }, /cluster needs mirror/],
    [{ sql: 'SELEC 1' }, /syntax error/],
  ] as const)('%j stops the start with its cause', async ([settings, cause], { expect }) => {
    const config = { sources: { it: { input: db.url, ...settings } } };
    const { code, stderr } = await runProgram(['serve', '--port', '0'], { config });
    expect(stderr).toMatch(cause);
    expect(stderr).not.toContain(db.password);
    expect(code).toBe(1);
  });
});
