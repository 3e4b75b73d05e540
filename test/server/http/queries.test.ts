import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { anyFilter, anyProperties } from '../../support/filters.js';
import {
  eventually,
  makeFolder,
  startServer,
  type TestServer,
  writeTo,
} from '../../support/server.js';
import { fetchTile } from '../../support/tiles.js';

const point = (id: unknown, properties: object, x: number, y: number) => ({
  type: 'Feature',
  id,
  properties,
  geometry: { type: 'Point', coordinates: [x, y] },
});
const collection = (features: object[]) => ({ type: 'FeatureCollection', features });
const query = (parameters: Record<string, string>) => `?${new URLSearchParams(parameters)}`;

const rows = fc.sample(anyProperties, { seed: 2, numRuns: 100 });
const parcels = [
  point('a/1', { use: 'farm', area: 10, owner: 'Sesame', tags: ['x'] }, 1.2345678, 50),
  point('b', { use: 'home', area: 30, owner: 'Sesame' }, 2, 51),
  point('c', { use: 'military', area: 987654, owner: 'Sesame', range: 5 }, 100, -40),
];
const crowd = Array.from({ length: 20_000 }, (_, index) =>
  point(index, { kind: index % 500 ? 'common' : 'rare' }, (index % 200) / 20, index / 2000),
);

let server: TestServer;
let folder: string;

beforeAll(async () => {
  folder = makeFolder({
    'rows.geojson': collection(rows.map((row, index) => point(index, row, index, 0))),
    'parcels.geojson': collection(parcels),
    'crowd.geojson': collection(crowd),
    'changing.geojson': collection([point(1, { old: 1 }, 0, 0)]),
  });
  const input = (name: string) => join(folder, `${name}.geojson`);
  const sources = {
    rows: { input: input('rows') },
    crowd: { input: input('crowd') },
    clusters: { input: input('crowd'), cluster: true },
    changing: { input: input('changing') },
    parcels: {
      input: input('parcels'),
      fields: ['use', 'area', 'tags', 'range'],
      filter: "use <> 'military' AND owner = 'Sesame'",
      tile_fields: ['use'],
    },
  };
  server = await startServer(['--max-tile-size', '20kB'], { config: { sources } });
});

const tile = (source: string, parameters = {}) =>
  fetchTile(`${server.url}/${source}/0/0/0${query(parameters)}`);

describe('?filter=', () => {
  it('gives the same features in tiles, pages and stats as a plain evaluation', async () => {
    const property = fc.asyncProperty(anyFilter, async ({ text: filter, evaluate }) => {
      const expected = [...rows.keys()].filter((index) => evaluate(rows[index]) === true);
      const [{ features }, page, stats] = await Promise.all([
        tile('rows', { filter }),
        server.json(`/rows/features${query({ filter })}`),
        server.json(`/rows/stats${query({ filter })}`),
      ]);
      expect(features.map(({ id }) => id)).toEqual(expected);
      expect(page.features.map(({ id }) => id)).toEqual(expected);
      expect(stats.featureCount).toBe(expected.length);
    });
    await fc.assert(property, { seed: 2, numRuns: 80 });
  });

  it('runs before thinning, so a rare kind shows in full', async () => {
    expect((await tile('crowd')).headers.get('tilewright-thinned')).toBe('true');
    const rare = await tile('crowd', { filter: "kind = 'rare'" });
    expect(rare.headers.has('tilewright-thinned')).toBe(false);
    expect(rare.features).toHaveLength(40);
  });

  it('runs before clustering', async () => {
    const { features } = await tile('clusters', { filter: "kind = 'rare'" });
    const counts = features.map(({ properties }) => Number(properties.point_count ?? 1));
    expect(counts.reduce((a, b) => a + b)).toBe(40);
  });

  it.each(['', '/0/0/0', '/stats', '/features', '/style.json'])(
    'is refused with its place at /{source}%s',
    async (path) => {
      const response = await server.get(
        `/crowd${path}${query({ filter: "kind = 'a' OR knid = 'b'" })}`,
      );
      expect(response.status).toBe(400);
      expect(response.headers.get('content-type')).toBe('application/problem+json');
      expect((await response.json()).detail).toMatch(/character 15: there is no field "knid"/);
    },
  );

  it('is passed on from the style to TileJSON to the tiles', async () => {
    const style = await server.json(`/parcels/style.json${query({ filter: "use LIKE 'f%'" })}`);
    const { tiles } = await (await fetch(style.sources.parcels.url)).json();
    const { features } = await fetchTile(tiles[0].replace('{z}/{x}/{y}', '0/0/0'));
    expect(features.map(({ properties }) => properties.use)).toEqual(['farm']);
  });

  it('is checked again, and stats are made again, when the file changes', async () => {
    const path = `/changing/0/0/0${query({ filter: 'old = 1' })}`;
    expect((await server.get(path)).status).toBe(200);
    expect((await server.json('/changing/stats')).fields).toMatchObject([{ name: 'old' }]);
    writeTo(join(folder, 'changing.geojson'), collection([point(1, { fresh: 1 }, 0, 0)]));
    await eventually(async () => expect((await server.get(path)).status).toBe(400));
    expect((await server.json('/changing/stats')).fields).toMatchObject([{ name: 'fresh' }]);
  });
});

describe('?fields= and tile_fields', () => {
  it.each([
    [{}, { id: 'b', use: 'home' }],
    [{ fields: 'area' }, { id: 'b', area: 30 }],
    [{ fields: '' }, { id: 'b' }],
    [{ filter: 'area > 20' }, { id: 'b', use: 'home' }],
  ])('with %j, tiles carry and TileJSON lists %j', async (parameters, properties) => {
    expect((await tile('parcels', parameters)).features.at(-1)!.properties).toEqual(properties);
    const [layer] = (await server.json(`/parcels${query(parameters)}`)).vector_layers;
    expect(Object.keys(layer.fields)).toEqual(Object.keys(properties));
    expect(Object.keys({ ...layer.fields, ...layer.other_fields })).toHaveLength(4);
  });
});

describe("a source's own fields and filter", () => {
  const paths = ['', '/0/0/0', '/stats', '/features', '/features/b', '/features/c', '/style.json'];

  it('let nothing else leave by any route, errors included', async () => {
    const asks = [{}, { filter: 'nothing = 1' }, { fields: 'nothing' }, { filter: 'TRUE' }];
    const urls = paths.flatMap((path) => asks.map((ask) => `/parcels${path}${query(ask)}`));
    for (const url of [...urls, '/catalog']) {
      expect(await (await server.get(url)).text(), url).not.toMatch(
        /owner|Sesame|milit|987654|range/,
      );
    }
    expect((await server.json('/parcels/stats')).bounds).toEqual([1.2345678, 50, 2, 51]);
  });

  it('answer for a hidden field as for one that does not exist', async () => {
    for (const ask of ['filter=NAME=1', 'fields=NAME', 'filter=CASEI(NAME)=1']) {
      const answer = async (name: string) =>
        (await server.json(`/parcels/features?${ask.replace('NAME', name)}`)).detail.replace(
          name,
          '',
        );
      expect(await answer('owner')).toBe(await answer('other'));
      expect(await answer('OWNER')).toBe(await answer('OTHER'));
    }
  });
});

describe('/stats', () => {
  it('gives the type of each field, with its range and histogram or its categories', async () => {
    const { featureCount, kinds, fields } = await server.json('/parcels/stats?fields=use,area');
    expect({ featureCount, kinds }).toEqual({ featureCount: 2, kinds: ['point'] });
    expect(fields).toMatchObject([
      { name: 'use', type: 'String', count: 2, distinct: 2 },
      { name: 'area', type: 'Number', min: 10, max: 30, histogram: [1, ...Array(18).fill(0), 1] },
    ]);
    expect((await server.json('/crowd/stats')).fields[0].categories).toEqual([
      { value: 'common', count: 19_960 },
      { value: 'rare', count: 40 },
    ]);
  });
});

describe('/features', () => {
  it('gives a feature by id with all its published properties', async () => {
    const response = await server.get('/parcels/features/a%2F1');
    expect(response.headers.get('content-type')).toMatch(/^application\/geo\+json/);
    expect(await response.json()).toEqual({
      ...parcels[0],
      properties: { use: 'farm', area: 10, tags: ['x'] },
    });
    const headers = { 'If-None-Match': response.headers.get('etag')! };
    expect((await server.get('/parcels/features/a%2F1', { headers })).status).toBe(304);
    expect((await server.get('/parcels/features/c')).status).toBe(404);
  });

  it('pages through a box with no gap and no repeat', async () => {
    const inBox = crowd.filter(
      ({
        geometry: {
          coordinates: [x, y],
        },
      }) => x <= 1 && y >= 2 && y <= 3,
    );
    const ids = [];
    for (let offset = 0; offset < inBox.length; offset += 50) {
      const page = await server.json(`/crowd/features?bbox=0,2,1,3&limit=50&offset=${offset}`);
      expect(page.numberMatched).toBe(inBox.length);
      ids.push(...page.features.map(({ id }) => id));
    }
    expect(ids).toEqual(inBox.map(({ id }) => id));
  });

  it('takes the longitudes of a map that has been moved round the world', async () => {
    const count = async (bbox: string) =>
      (await server.json(`/parcels/features?bbox=${bbox}`)).numberMatched;
    expect(await count('361.5,0,363,60')).toBe(1);
    expect(await count('-400,0,10,60')).toBe(2);
    expect(await count('170,0,190,60')).toBe(0);
  });

  it.each(['br', 'gzip', 'identity'])(
    'is sent as %s to a client that wants it',
    async (encoding) => {
      const response = await server.get('/crowd/features', {
        headers: { 'Accept-Encoding': encoding },
      });
      expect(response.headers.get('content-encoding') ?? 'identity').toBe(encoding);
      expect((await response.json()).features).toHaveLength(100);
    },
  );

  it.each([
    'limit=10001',
    'limit=-1',
    'offset=1.5',
    'bbox=1,2,3',
    'bbox=1,,3,4',
    'bbox=0,10,1,5',
    'bbox=0,0,500000,6000000',
    'simplify=x',
    'simplify=-1',
    'fields=use,,area',
    'filter=TRUE&filter=FALSE',
  ])('refuses %s, and names the parameter', async (parameter) => {
    const { status, detail } = await server.json(`/parcels/features?${parameter}`);
    expect(status).toBe(400);
    expect(detail).toContain(`"${parameter.split('=')[0]}"`);
  });
});
