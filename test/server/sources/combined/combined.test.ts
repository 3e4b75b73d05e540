import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { pngOf, pointTile, writeMbtiles } from '../../../support/archives.js';
import {
  collection,
  listenTo,
  type LiveServer,
  point,
  startLiveServer,
} from '../../../support/live.js';
import { hasPostgres, startPostgres } from '../../../support/postgres.js';
import {
  eventually,
  makeFolder,
  runProgram,
  startServer,
  writeTo,
} from '../../../support/server.js';
import { fetchTile, fetchTileAt } from '../../../support/tiles.js';

const TREES = collection([
  point(1, [10, 10], { height: 5, kind: 'oak' }),
  point(2, [11, 11], { height: 20, kind: 'elm' }),
]);
const SHOPS = collection([point(1, [12, 12], { kind: 'oak', owner: 'hidden' })]);

const contentsOf = ({ layers }) =>
  Object.fromEntries(
    layers.map(({ name, features }) => [
      name,
      features.map(({ properties }) => ({ ...properties })),
    ]),
  );

describe('a combination', () => {
  let server: LiveServer;
  let folder: string;
  const tileOf = (source: string, z = 3, init?) =>
    fetchTileAt(`${server.url}/${source}`, 11, 11, z, init);
  const layersAt = async (source: string, z: number) =>
    (await tileOf(source, z)).layers.map(({ name }) => name);

  beforeAll(async () => {
    folder = makeFolder({
      'trees.geojson': TREES,
      'lamps.geojson': SHOPS,
      'broken.geojson': '{"ty',
    });
    writeMbtiles(
      join(folder, 'base.mbtiles'),
      { attribution: 'Base' },
      { '3/4/3': gzipSync(pointTile({ land: {}, water: {} })) },
    );
    writeMbtiles(join(folder, 'photo.mbtiles'), {}, { '0/0/0': pngOf(0, 0, 0) });
    const input = join(makeFolder({ 'shops.geojson': SHOPS }), 'shops.geojson');
    const sources = {
      shops: {
        input,
        fields: ['kind'],
        minzoom: 2,
        maxzoom: 4,
        attribution: 'Shops',
        cache_control: 'private, max-age=9',
      },
      twin: { input, layer: 'trees' },
      vans: { live: true },
      town: { combine: ['city', 'vans'] },
      city: { combine: ['trees', 'shops'], attribution: 'City' },
    };
    server = await startLiveServer([folder], { config: { sources } });
  });

  it("joins its members' tiles in order, each within its own zooms", async () => {
    const parts = await Promise.all(['shops', 'base', 'trees'].map((name) => tileOf(name)));
    expect(Buffer.from((await tileOf('shops,base,trees')).bytes)).toEqual(
      Buffer.concat(parts.map(({ bytes }) => bytes)),
    );
    expect(await layersAt('shops,base,trees', 1)).toEqual(['trees']);
    expect(await layersAt('shops,base,trees', 4)).toEqual(['shops', 'trees']);
    expect(await layersAt('shops,base,trees', 9)).toEqual(['trees']);
    expect((await server.get('/shops,trees/3/0/0')).status).toBe(204);
    expect((await server.get('/shops,base/5/0/0')).status).toBe(404);
  });

  it('merges their TileJSON, with the lowest maxzoom', async () => {
    const tileJson = await server.json('/trees,shops');
    expect(tileJson).toMatchObject({ minzoom: 0, maxzoom: 4, attribution: 'Shops' });
    expect(tileJson.bounds.map(Math.round)).toEqual([10, 10, 12, 12]);
    expect(tileJson.tiles[0]).toMatch(/\/trees,shops\/\{z\}\/\{x\}\/\{y\}\?v=/);
    expect(tileJson.vector_layers).toEqual([
      { id: 'trees', fields: { height: 'Number', kind: 'String' }, minzoom: 0, maxzoom: 4 },
      { id: 'shops', fields: { kind: 'String' }, minzoom: 2, maxzoom: 4 },
    ]);
    expect((await server.json('/shops,base')).attribution).toBe('Shops, Base');
    expect(await server.json('/town')).toMatchObject({
      attribution: 'City',
      tiles: [`${server.url}/town/{z}/{x}/{y}`],
    });
    expect((await tileOf('trees,shops')).headers.get('cache-control')).toBe('private, no-cache');
  });

  it("keeps a private member's tiles from shared caches under a versioned URL too", async () => {
    for (const name of ['shops', 'trees,shops']) {
      const { search } = new URL((await server.json(`/${name}`)).tiles[0]);
      expect(search).toMatch(/^\?v=/);
      expect((await tileOf(name + search)).headers.get('cache-control')).toBe(
        'private, max-age=31536000, immutable',
      );
    }
  });

  it('applies a filter and fields to every member', async () => {
    expect(contentsOf(await tileOf("city?filter=kind='oak'&fields=height"))).toEqual({
      trees: [{ height: 5 }],
      shops: [{}],
    });
    expect(contentsOf(await tileOf('city?filter=height>10'))).toEqual({
      trees: [{ height: 20, kind: 'elm' }],
    });
    expect(contentsOf(await tileOf("twin,shops?filter=owner='hidden'&fields=owner"))).toEqual({
      trees: [{ owner: 'hidden' }],
    });
  });

  it.each([
    ['/trees,twin/0/0/0', 400, /"trees" and "twin" both have a layer "trees"/],
    ['/trees,trees', 400, /named twice/],
    ['/trees,photo', 400, /only vector tiles/],
    ['/trees,base/3/4/3?fields=kind', 400, /ready-made/],
    ['/trees,shops/3/4/3?fields=owner', 400, /no field "owner"/],
    ['/trees,none', 404, /no source "none"/],
    ['/trees,broken/0/0/0', 503, /"broken": broken.geojson/],
  ])('answers %s with %i', async (path, status, detail) => {
    expect(await server.json(path)).toMatchObject({
      status,
      detail: expect.stringMatching(detail),
    });
  });

  it('reuses the tiles that its members have cached', async () => {
    const misses = async () =>
      Number(
        /^tilewright_cache_misses_total (\d+)/m.exec(
          await (await server.get('/_/metrics')).text(),
        )[1],
      );
    await Promise.all([tileOf('trees', 2), tileOf('shops', 2)]);
    const before = await misses();
    await tileOf('trees,shops', 2);
    await tileOf('trees,shops', 2);
    expect((await misses()) - before).toBe(1);
  });

  it('follows a live member, and tells of it under its own name', async () => {
    const stream = await listenTo(`${server.url}/_/events?sources=town`);
    await server.post('/vans/features', point(1, [10, 10]));
    const headers = { 'if-none-match': (await tileOf('town')).headers.get('etag') };
    expect((await server.get('/town/3/4/3', { headers })).status).toBe(304);
    await server.post('/vans/features', point(2, [11, 10]));
    expect(contentsOf(await tileOf('town', 3, { headers })).vans).toHaveLength(2);
    await eventually(() =>
      expect(stream.events.at(-1)).toMatchObject({ source: 'town', version: expect.any(Number) }),
    );
    stream.close();
  });

  it('follows a file that changes', async () => {
    const { tiles } = await server.json('/lamps,trees');
    expect(contentsOf(await tileOf('lamps,trees')).lamps).toHaveLength(1);
    writeTo(join(folder, 'lamps.geojson'), TREES);
    await eventually(async () =>
      expect(contentsOf(await tileOf('lamps,trees')).lamps).toHaveLength(2),
    );
    expect((await server.json('/lamps,trees')).tiles).not.toEqual(tiles);
  });

  it.each([
    [{ a: { combine: ['trees', 'none'] } }, /"a" cannot be served: there is no source "none"/],
    [{ a: { combine: ['b'] }, b: { combine: ['a'] } }, /combines itself: a → b → a/],
    [{ a: { combine: ['trees'], filter: 'height > 9' } }, /cannot take "filter"/],
  ])('stops the start if it is configured as %j', async (sources, message) => {
    const { code, stderr } = await runProgram(
      ['serve', '--port', '0', join(folder, 'trees.geojson')],
      { config: { sources } },
    );
    expect([code, stderr]).toEqual([1, expect.stringMatching(message)]);
  });

  it.skipIf(!hasPostgres())(
    'joins a table, whose hidden columns stay hidden from a filter',
    async () => {
      const db = await startPostgres();
      try {
        await db.query(
          `CREATE TABLE wells AS SELECT 'oak' AS kind, 99 AS height, ST_Point(11, 11, 4326) AS geom`,
        );
        const config = { sources: { wells: { input: db.url, table: 'wells', fields: ['kind'] } } };
        const { url, stop } = await startServer([join(folder, 'trees.geojson')], { config });
        const contents = async (query: string) =>
          contentsOf(await fetchTile(`${url}/wells,trees/3/4/3?${query}`));
        expect(await contents("filter=kind='oak'&fields=height")).toEqual({
          wells: [{}],
          trees: [{ height: 5 }],
        });
        expect(Object.keys(await contents('filter=height>10'))).toEqual(['trees']);
        await stop();
      } finally {
        await db.close();
      }
    },
  );
});
