import { join } from 'node:path';
import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { collection, labelled, manyPoints, point } from '../../support/geojson.js';
import { rawRequest } from '../../support/raw-http.js';
import { makeFolder, startServer, type TestServer } from '../../support/server.js';
import { decodeTile, fetchTile, fetchTileAt } from '../../support/tiles.js';

const folder = makeFolder({
  'places.geojson': manyPoints(200),
  'dense.geojson': manyPoints(5000),
  'Zürich #1.geojson': labelled('odd'),
  'island.geojson': collection([point(0, 0)]),
});
const places = join(folder, 'places.geojson');
const config = {
  inputs: [folder, places],
  max_tile_size: '20kB',
  sources: {
    tuned: {
      input: places,
      layer: 'place',
      minzoom: 2,
      maxzoom: 10,
      extent: 512,
      tile_fields: ['n'],
      attribution: '© Survey',
      cache_control: 'public, max-age=60',
    },
  },
};
let server: TestServer;
const get = (path: string, headers = {}) => rawRequest(server.url + path, headers);

beforeAll(async () => {
  server = await startServer([], { config });
});

describe('a tile', () => {
  it.each(['', '.pbf', '.mvt'])('is served with the ending "%s"', async (ending) => {
    const tile = await fetchTile(`${server.url}/places/0/0/0${ending}`);
    expect(tile.headers.get('content-type')).toBe('application/vnd.mapbox-vector-tile');
    expect(tile.layers.map(({ name }) => name)).toEqual(['places']);
    expect(tile.features).toHaveLength(200);
  });

  it('is 204 with an ETag where there is nothing', async () => {
    const { status, headers } = await get('/places/22/0/0', { 'accept-encoding': 'gzip' });
    expect(status).toBe(204);
    expect(headers.etag).toMatch(/^W\/".+"$/);
    expect(headers).not.toHaveProperty('content-encoding');
  });

  it.each([
    ['gzip, deflate, br', 'br', brotliDecompressSync],
    ['gzip', 'gzip', gunzipSync],
    ['br;q=0, *', 'gzip', gunzipSync],
    ['zstd', undefined, (body: Buffer) => body],
    ['gzip;q=0', undefined, (body: Buffer) => body],
  ])('answers "%s" in %s, with the same content and ETag', async (accepted, encoding, decode) => {
    const plain = await get('/places/0/0/0');
    const { headers, body } = await get('/places/0/0/0', { 'accept-encoding': accepted });
    expect(headers['content-encoding']).toBe(encoding);
    expect(headers).toMatchObject({ etag: plain.headers.etag, vary: 'Accept-Encoding, Origin' });
    expect(decode(body)).toEqual(plain.body);
    expect(decodeTile(plain.body).features).toHaveLength(200);
  });

  it('is 304 to a client that holds it', async () => {
    const { etag } = (await get('/places/1/1/0')).headers;
    const held = await get('/places/1/1/0', { 'if-none-match': `"other", ${etag}` });
    expect(held).toMatchObject({ status: 304, headers: { etag, 'cache-control': 'no-cache' } });
    expect((await get('/places/1/1/0', { 'if-none-match': 'W/"other"' })).status).toBe(200);
  });

  it('answers HEAD with the length and no body', async () => {
    const head = await rawRequest(`${server.url}/places/0/0/0`, {}, 'HEAD');
    expect(head.body).toHaveLength(0);
    expect(Number(head.headers['content-length'])).toBe((await get('/places/0/0/0')).body.length);
  });

  it('says how long it took only when it was cut', async () => {
    const timing = async () => (await get('/places/3/4/2')).headers['server-timing'];
    expect(await timing()).toMatch(/^queue;dur=[\d.]+, cut;dur=[\d.]+$/);
    expect(await timing()).toBeUndefined();
  });

  it('says that it was thinned, from the cache too', async () => {
    const thinned = async (name: string) =>
      (await fetchTile(`${server.url}/${name}/0/0/0`)).headers.get('tilewright-thinned');
    expect([await thinned('dense'), await thinned('dense')]).toEqual(['true', 'true']);
    expect(await thinned('places')).toBeNull();
  });

  it("follows its source's settings", async () => {
    const tile = await fetchTileAt(`${server.url}/tuned`, 10, 50, 2);
    expect(tile.layers).toMatchObject([{ name: 'place', extent: 512 }]);
    expect(Object.keys(tile.features[0].properties)).toEqual(['n']);
    expect(tile.headers.get('cache-control')).toBe('public, max-age=60');
  });

  it('is immutable only under the current version', async () => {
    const version = new URL((await server.json('/places')).tiles[0]).search;
    for (const tile of ['4/8/5', '4/8/5']) {
      const { headers } = await get(`/places/${tile}${version}`);
      expect(headers['cache-control']).toBe('public, max-age=31536000, immutable');
    }
    expect((await get('/places/4/8/5?v=old')).headers['cache-control']).toBe('no-cache');
  });

  it('keeps its ETag and version on another server, unless the settings differ', async () => {
    const other = await startServer([places, '--max-tile-size', '20kB', '--cache-size', '0'], {
      config: { sources: { tuned: { ...config.sources.tuned, tolerance: 1 } } },
    });
    const version = async ({ json }: TestServer, name: string) =>
      new URL((await json(`/${name}`)).tiles[0]).search;
    expect(await version(other, 'places')).toBe(await version(server, 'places'));
    expect(await version(other, 'tuned')).not.toBe(await version(server, 'tuned'));
    const { etag } = (await get('/places/0/0/0')).headers;
    expect((await rawRequest(`${other.url}/places/0/0/0`)).headers.etag).toBe(etag);
  });
});

describe('an error', () => {
  it.each([
    ['/nowhere/0/0/0', 404, /no source "nowhere"/],
    ['/nowhere', 404, /no source "nowhere"/],
    ['/constructor/0/0/0', 404, /no source/],
    ['/places,nowhere/0/0/0', 404, /no source "nowhere"/],
    ['/places/23/0/0', 404, /zooms 0 to 22/],
    ['/tuned/1/0/0', 404, /zooms 2 to 10/],
    ['/places/0/0/0.png', 404, /not \.png/],
    ['/places/1/2/3/4', 404, /no route/],
    ['/places/1/2/0', 400, /from 0 to 1/],
    ['/places/1/0/2', 400, /from 0 to 1/],
    ['/places/31/0/0', 400, /no zoom 31/],
    ['/places/1/-1/0', 400, /whole numbers/],
    ['/places/1.5/0/0', 400, /whole numbers/],
    ['/places/%7Bz%7D/0/0', 400, /whole numbers/],
    ['/%E0%A4/0/0/0', 400, /percent-encoded/],
  ])('at %s is a %i that names its cause', async (path, status, detail) => {
    const answer = await get(path, { origin: 'http://localhost:5173' });
    expect(answer.status).toBe(status);
    expect(answer.json()).toMatchObject({ status, detail: expect.stringMatching(detail) });
    expect(answer.headers).toMatchObject({
      'content-type': 'application/problem+json',
      'cache-control': 'no-store',
      'access-control-allow-origin': 'http://localhost:5173',
    });
  });
});

describe('TileJSON', () => {
  it('describes the source', async () => {
    const tileJson = await server.json('/tuned');
    expect(tileJson).toMatchObject({ tilejson: '3.0.0', minzoom: 2, maxzoom: 10 });
    expect(tileJson.attribution).toBe('© Survey');
    expect(tileJson.vector_layers[0].fields).toEqual({ n: 'Number' });
    expect(tileJson.vector_layers).toMatchObject([{ id: 'place', minzoom: 2, maxzoom: 10 }]);
    expect(tileJson.bounds.map(Math.round)).toEqual([-0, 35, 30, 65]);
  });

  it('gives a lone point bounds that have an area', async () => {
    const [west, south, east, north] = (await server.json('/island')).bounds;
    expect([west < 0, south < 0, east > 0, north > 0]).toEqual([true, true, true, true]);
  });

  it('gives a tile URL that works whatever the name', async () => {
    const { tiles } = await server.json(`/${encodeURIComponent('Zürich #1')}`);
    const tile = await fetchTile(tiles[0].replace('{z}/{x}/{y}', '0/0/0'));
    expect(tile.layers[0].name).toBe('Zürich #1');
  });
});

describe('the catalog', () => {
  it('lists every source once', async () => {
    const { tiles } = await server.json('/catalog');
    expect(Object.keys(tiles)).toEqual(['Zürich #1', 'dense', 'island', 'places', 'tuned']);
    expect(tiles.places).toMatchObject({ content_type: 'application/vnd.mapbox-vector-tile' });
  });
});
