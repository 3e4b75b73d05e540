import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasPostgres, type Postgres, startPostgres } from '../../../support/postgres.js';
import { startServer, type TestServer } from '../../../support/server.js';
import { covers, featuresNear, fetchTile, fetchTileAt } from '../../../support/tiles.js';

type Spot = [lon: number, lat: number];

/** Each CRS has a point in its area of use and others at or past its fringes. */
// prettier-ignore
const SPOTS: Record<string, Spot[]> = {
  4326: [[0, 0], [179.999, -17], [-179.999, 66], [30, 85]],
  3857: [[0, 0], [179.999, -17], [-179.999, 66]],
  4269: [[-100, 40], [179.999, 52], [-179.999, 52]],
  27700: [[-0.1, 51.5], [-13.7, 57.6]],
  2056: [[7.44, 46.95]],
  32632: [[9, 48], [30, 70]],
  2193: [[174.8, -41.3], [-176.5, -44]],
  3832: [[179.999, 0], [-30.001, 10], [-29.999, 10]],
  3031: [[166.7, -77.8], [0, -85]],
  geography: [[0, 0], [90, 1], [179.999, -17], [-179.999, 66], [30, 85]],
};

function spotTable([crs, spots]: [string, Spot[]]) {
  const isGeography = crs === 'geography';
  const values = spots.map(([lon, lat], id) => {
    const point = `ST_SetSRID(ST_Point(${lon}, ${lat}), 4326)`;
    return `(${id}, ${isGeography ? point : `ST_Transform(${point}, ${crs})`})`;
  });
  return `
    CREATE TABLE spots_${crs} (id int PRIMARY KEY, geom ${isGeography ? crs : `geometry(Point, ${crs})`});
    CREATE INDEX ON spots_${crs} USING gist (geom);
    INSERT INTO spots_${crs} VALUES ${values};`;
}

const SCHEMA = `
  ${Object.entries(SPOTS).map(spotTable).join('')}
  CREATE TABLE shapes (name text, geom geometry(Geometry, 4326));
  INSERT INTO shapes VALUES
    ('disc', 'CURVEPOLYGON(CIRCULARSTRING(9 0, 11 0, 9 0))'),
    ('both', 'GEOMETRYCOLLECTION(POINT(20 0), LINESTRING(21 0, 22 0), POLYGON((23 0, 24 0, 24 1, 23 0)))'),
    ('facet', 'TIN(((30 0, 32 0, 32 2, 30 0)))'),
    ('bow tie', 'POLYGON((40 1, 42 2, 42 1, 40 2, 40 1))'),
    ('cap', 'POLYGON((-180 -90, 180 -90, 180 -80, -180 -80, -180 -90))'),
    ('pole', 'POINT(50 90)'),
    ('past', 'POLYGON((170 10, 200 10, 200 20, 170 20, 170 10))'),
    ('hut', 'POLYGON((60 0, 60.0001 0, 60.0001 0.0001, 60 0))'),
    ('step', 'LINESTRING(70 0, 70.0001 0)'),
    ('empty', 'POLYGON EMPTY'), ('nowhere', NULL);
  CREATE TABLE fiji AS SELECT ST_Transform(ST_MakeEnvelope(179, -17, 181, -16, 4326), 3460) AS geom;
  CREATE TABLE route AS SELECT 'LINESTRING(170 0, -170 0)'::geography AS geom;
  CREATE TABLE heights AS SELECT 'POINT ZM (5 5 100 7)'::geometry(PointZM, 4326) AS geom;
  CREATE TABLE mixed AS SELECT geom::geometry FROM spots_27700 UNION ALL SELECT geom FROM spots_2056;

  CREATE TABLE crowd (id serial PRIMARY KEY, geom geometry(Point, 4326));
  INSERT INTO crowd (geom) SELECT ST_Point(x / 20.0, y / 20.0) FROM generate_series(1, 80) x, generate_series(1, 80) y;
  INSERT INTO crowd (geom) VALUES ('POINT(80 60)');
  INSERT INTO crowd (geom) SELECT 'POINT(-50 -50)' FROM generate_series(1, 2000);
  CREATE INDEX ON crowd USING gist (geom);
  CREATE TABLE crowd_utm AS SELECT ST_Transform(geom, 32631)::geometry(Point, 32631) AS geom FROM crowd WHERE id <= 6400;
  CREATE TABLE crowd_globe AS SELECT geom::geography(Point) FROM crowd;
  CREATE INDEX ON crowd_utm USING gist (geom);
  CREATE INDEX ON crowd_globe USING gist (geom);
  CREATE TABLE parcels AS SELECT x * 100 + y AS number, ST_MakeEnvelope(x, y, x + 1, y + 1, 4326) AS geom
    FROM generate_series(0, 44) x, generate_series(0, 44) y;
  CREATE TABLE coast AS SELECT n, ST_SetSRID(ST_MakeLine(ST_Point(i / 20.0, n * 5 + 0.5 * (i % 2)) ORDER BY i), 4326) AS geom
    FROM generate_series(1, 10) n, generate_series(1, 3000) i GROUP BY n;
  CREATE TABLE essays AS SELECT repeat('x', size) AS text, 'SRID=4326;POINT(1 1)'::geometry AS geom
    FROM unnest(ARRAY[30000, 1]) AS size;
  ANALYZE;`;

const BUDGET = 20_000;

describe.skipIf(!hasPostgres())('tiles from tables', () => {
  let db: Postgres;
  let server: TestServer;
  const tileAt = (name: string, [lon, lat]: Spot, zoom: number) =>
    fetchTileAt(`${server.url}/${name}`, lon, lat, zoom);

  beforeAll(async () => {
    db = await startPostgres();
    await db.query(SCHEMA);
    server = await startServer([db.url, '--max-tile-size', `${BUDGET}`]);
  });
  afterAll(() => db.close());

  test.for(Object.entries(SPOTS))(
    'points in %s are in place at every zoom',
    async ([crs, spots]) => {
      for (const [id, spot] of spots.entries()) {
        const zooms = [0, 1, 2, 4, 6, 10, 16];
        const tiles = await Promise.all(zooms.map((zoom) => tileAt(`spots_${crs}`, spot, zoom)));
        const found = zooms.filter((_, i) =>
          featuresNear(tiles[i], ...spot).some((f) => f.id === id),
        );
        expect(found, `${spot}`).toEqual(zooms);
      }
    },
  );

  test.for(['27700', '32632', '2056', '3031'])(
    'tiles far from %s are empty, and do not fail',
    async (crs) => {
      const far: Spot[] = [
        [99, 0],
        [88, 0],
        [-81, 0],
        [-172, -47],
        [179.9, 1],
        [-120, 85],
      ];
      for (const spot of far) {
        for (const zoom of [3, 8])
          expect((await tileAt(`spots_${crs}`, spot, zoom)).status).toBe(204);
      }
    },
  );

  test.for(['4326', '3857', '4269', 'geography'])(
    'in %s, a tile beside 180° sees the other side in its buffer',
    async (crs) => {
      const [lon, lat] = SPOTS[crs].find(([lon]) => lon > 179)!;
      expect(
        featuresNear(await tileAt(`spots_${crs}`, [-179.9, lat], 8), lon - 360, lat),
      ).toHaveLength(1);
    },
  );

  test('shapes across 180° lie on both sides, and not the long way round', async () => {
    for (const zoom of [0, 5]) {
      for (const lon of [179.5, -179.5]) {
        expect(covers(await tileAt('fiji', [lon, -16.5], zoom), lon, -16.5)).toBe(true);
        expect(covers(await tileAt('shapes', [lon, 15], zoom), lon, 15)).toBe(true);
        expect(featuresNear(await tileAt('route', [lon, 0], zoom), lon, 0)).not.toEqual([]);
      }
      expect(covers(await tileAt('fiji', [0, -16.5], zoom), 0, -16.5)).toBe(false);
      expect(featuresNear(await tileAt('route', [0, 0], zoom), 0, 0)).toEqual([]);
    }
  });

  test('curves, surfaces, collections, crossed rings and the poles are drawn', async () => {
    const inside: Spot[] = [
      [10, 0.9],
      [23.8, 0.3],
      [31.5, 0.5],
      [40.2, 1.5],
      [41.8, 1.5],
      [0, -84],
    ];
    const near: Spot[] = [
      [20, 0],
      [21.5, 0],
      [50, 90],
    ];
    for (const zoom of [0, 6]) {
      for (const spot of inside) {
        expect(covers(await tileAt('shapes', spot, zoom), ...spot), `${spot}`).toBe(true);
      }
      for (const spot of near) {
        expect(featuresNear(await tileAt('shapes', spot, zoom), ...spot), `${spot}`).toHaveLength(
          1,
        );
      }
    }
    expect(featuresNear(await tileAt('heights', [5, 5], 3), 5, 5)).toHaveLength(1);
  });

  test('rows may each have their own SRID', async () => {
    for (const spot of [SPOTS[27700][0], SPOTS[2056][0]]) {
      expect(featuresNear(await tileAt('mixed', spot, 12), ...spot)).toHaveLength(1);
    }
  });

  test('a shape too small to draw leaves a mark at zoom 0', async () => {
    const world = await tileAt('shapes', [0, 0], 0);
    expect(covers(world, 60, 0)).toBe(true);
    expect(featuresNear(world, 70, 0)).toMatchObject([{ properties: { name: 'step' } }]);
    expect(world.headers.has('tilewright-thinned')).toBe(false);
  });

  test('a tile over budget is thinned where it is dense, and flagged', async () => {
    const tile = await fetchTile(`${server.url}/crowd/1/1/0`);
    expect(tile.headers.get('tilewright-thinned')).toBe('true');
    expect(tile.bytes.length).toBeLessThanOrEqual(BUDGET);
    expect(tile.bytes.length).toBeGreaterThan(BUDGET / 2);
    expect(featuresNear(tile, 80, 60)).toHaveLength(1);
    for (let i = 0; i < 49; i++) {
      expect(featuresNear(tile, 0.5 + (i % 7) / 2, 0.5 + Math.floor(i / 7) / 2, 8)).not.toEqual([]);
    }
    const filtered = await fetchTile(`${server.url}/crowd/1/1/0?filter=id<=100`);
    expect([filtered.features.length, filtered.headers.has('tilewright-thinned')]).toEqual([
      100,
      false,
    ]);
  });

  test('the highest zoom holds every row, whatever the budget', async () => {
    expect((await tileAt('crowd', [-50, -50], 22)).features).toHaveLength(2000);
  });

  test('lines are simplified before any is dropped', async () => {
    const tile = await fetchTile(`${server.url}/coast/0/0/0`);
    expect(tile.headers.get('tilewright-thinned')).toBe('true');
    expect(tile.features).toHaveLength(10);
  });

  test('marks fill in for thinned polygons that tile an area', async () => {
    const tile = await fetchTile(`${server.url}/parcels/0/0/0`);
    expect(tile.bytes.length).toBeLessThanOrEqual(BUDGET);
    const spots = Array.from({ length: 400 }, (_, i): Spot => [
      2.3 + (i % 20) * 2,
      2.3 + Math.floor(i / 20) * 2,
    ]);
    expect(spots.filter((spot) => !covers(tile, ...spot))).toEqual([]);
  });

  test('a row too large for any tile does not keep the others out', async () => {
    const { features } = await fetchTile(`${server.url}/essays/0/0/0`);
    expect(features).toMatchObject([{ properties: { text: 'x' } }]);
  });

  test.for(['crowd', 'crowd_utm', 'crowd_globe'])('the index of %s is used', async (name) => {
    const own = await startServer([], { config: { sources: { [name]: { input: db.url } } } });
    const scans = `SELECT pg_stat_get_numscans('${name}_geom_idx'::regclass)::int AS n`;
    const [before] = await db.query<{ n: number }>(scans);
    expect((await fetchTileAt(`${own.url}/${name}`, 2, 2, 14)).status).toBe(200);
    // A connection reports its counts when it ends.
    await own.stop();
    await expect
      .poll(async () => (await db.query(scans))[0].n, { timeout: 15_000 })
      .toBeGreaterThan(before.n);
  });
});
