import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import {
  collection,
  point,
  startLiveServer,
  WRITE_TOKEN,
  type LiveServer,
} from '../../support/live.js';
import { eventually, makeFolder, startServer } from '../../support/server.js';
import { fetchTileAt } from '../../support/tiles.js';

const HERE = [8.5, 47.4];
let server: LiveServer;
let layers = 0;

beforeAll(async () => {
  const folder = makeFolder({ 'file.geojson': collection([point(1, HERE)]) });
  const sources = {
    fleet: { live: true, order_by: 'seen' },
    brief: { live: true, expire_after: '500ms' },
    guarded: { live: true, fields: ['name'], filter: "use <> 'military'" },
    coded: { live: true, id: 'code' },
  };
  server = await startLiveServer([folder, '--max-body-size', '1MB'], { config: { sources } });
});

async function newLayer(features: object[] = []) {
  const layer = `/layer-${++layers}`;
  expect((await server.put(layer, collection(features))).status).toBe(201);
  return layer;
}
const inTile = async (layer: string) =>
  (await fetchTileAt(server.url + layer, 8.5, 47.4, 10)).features;
const idsOf = async (layer: string) =>
  (await server.json(`${layer}/features`)).features.map(({ id }) => id);
const textOf = async (path: string) => (await server.get(path)).text();

describe('a write that is acknowledged', () => {
  test('is in tiles, filters, queries, stats and TileJSON at once', async () => {
    const layer = await newLayer();
    expect(await inTile(layer)).toEqual([]);
    const written = await server.post(
      `${layer}/features`,
      collection([point(1, HERE, { kind: 'van' }), point(2, HERE, { kind: 'bus' })]),
    );
    expect(written).toEqual({
      status: 200,
      etag: '"2"',
      body: {
        version: 2,
        created: 2,
        updated: 0,
        deleted: 0,
        skipped: 0,
        withoutGeometry: 0,
        ids: [1, 2],
      },
    });
    expect(await inTile(layer)).toMatchObject([{ id: 1 }, { id: 2 }]);
    expect(await inTile(`${layer}?filter=kind='bus' OR later=1`)).toMatchObject([{ id: 2 }]);
    expect(await server.json(`${layer}/features?filter=kind='van'&bbox=8,47,9,48`)).toMatchObject({
      numberMatched: 1,
      features: [{ id: 1 }],
    });
    expect(await server.json(`${layer}/stats`)).toMatchObject({
      featureCount: 2,
      bounds: [...HERE, ...HERE],
    });
    expect(await server.json(layer)).toMatchObject({
      live_version: 2,
      bounds: [-180, expect.closeTo(-85.05, 1), 180, expect.closeTo(85.05, 1)],
      vector_layers: [{ fields: { kind: 'String' } }],
    });
  });

  test('can delete one feature, many, or the layer', async () => {
    const layer = await newLayer([1, 2, 'c', 4].map((id) => point(id, HERE)));
    expect((await server.delete(`${layer}/features/1`)).body).toMatchObject({ deleted: 1 });
    expect((await server.delete(`${layer}/features/1`)).status).toBe(404);
    const many = await server.delete(`${layer}/features`, { ids: ['2', 'c', 'c', 99] });
    expect(many.body).toMatchObject({ deleted: 2 });
    expect(await inTile(layer)).toMatchObject([{ id: 4 }]);

    expect((await server.delete(layer)).status).toBe(200);
    expect((await server.get(`${layer}/0/0/0`)).status).toBe(404);
    expect((await server.json('/catalog')).tiles).not.toHaveProperty(layer.slice(1));
    expect((await server.post(`${layer}/features`, point(1, HERE))).status).toBe(404);
    expect((await server.delete(layer)).status).toBe(404);
    expect(await server.put(layer, collection([]))).toMatchObject({ status: 201, etag: '"5"' });
    expect(await inTile(layer)).toEqual([]);
  });

  test('can replace the layer', async () => {
    const layer = await newLayer([point(1, HERE)]);
    await inTile(layer);
    expect((await server.put(layer, collection([point(2, HERE)]))).status).toBe(200);
    expect(await inTile(layer)).toMatchObject([{ id: 2 }]);
  });

  test('may be newline-delimited, gzipped, or start with a byte order mark', async () => {
    const layer = await newLayer();
    const ids = Array.from({ length: 2000 }, (_, id) => id);
    const lines = ids.map((id) => JSON.stringify(point(id, HERE, { text: '}\n{' })));
    const body = gzipSync(`\ufeff${lines.join('\r\n')}\r\n`);
    const written = await server.post(`${layer}/features`, body, { 'Content-Encoding': 'gzip' });
    expect(written.body).toMatchObject({ created: 2000, ids });
    expect(await textOf(`${layer}/features?limit=2000`)).toContain(lines.join());
  });
});

describe('a feature', () => {
  test('reads back exactly as written', async () => {
    const layer = await newLayer();
    const text = String.raw`{"id": 12345678901234567890, "type":"Feature","title":"extra","properties":{"b":1.50,"2":null,"big":-9007199254740993,"deep":{"a":[1e2,"\u00e9\t"]},"__proto__":1},"geometry":{"type":"Point","coordinates":[368.123456789012,89.5,410.0]}}`;
    const written = await server.post(`${layer}/features`, text);
    expect(written.body.ids).toEqual(['12345678901234567890']);
    expect(await textOf(`${layer}/features/12345678901234567890`)).toBe(text);
    expect(await textOf(`${layer}/features`)).toContain(text);

    const pretty = point('pretty', HERE, { note: 'two\n  lines' });
    await server.post(`${layer}/features`, JSON.stringify(collection([pretty]), null, '\t'));
    expect(await server.json(`${layer}/features/pretty`)).toEqual(pretty);
  });

  test('with no id gets one, which the answer reports', async () => {
    const layer = await newLayer();
    const features = [point(undefined, HERE), point(7, HERE), point(null, HERE)];
    const { ids } = (await server.post(`${layer}/features`, collection(features))).body;
    expect(new Set(ids).size).toBe(3);
    expect(await idsOf(layer)).toEqual(ids);
    expect(await server.json(`${layer}/features/${ids[2]}`)).toEqual(point(ids[2], HERE));
  });

  test('takes its id from the URL, and 7 and "7" name the same one', async () => {
    const layer = await newLayer();
    for (const id of ['7', '007', 'a%2Fb%20%C3%BC']) {
      expect((await server.put(`${layer}/features/${id}`, point(undefined, HERE))).status).toBe(
        201,
      );
    }
    expect(await idsOf(layer)).toEqual([7, '007', 'a/b ü']);
    expect((await server.put(`${layer}/features/7`, point('7', HERE))).status).toBe(200);
    expect(await idsOf(layer)).toEqual(['007', 'a/b ü', '7']);
  });

  test('keeps its number in tiles while the layer has no whole-number ids', async () => {
    const layer = await newLayer([point('a', HERE), point('b', HERE)]);
    const numbers = async () =>
      Object.fromEntries((await inTile(layer)).map(({ id, properties }) => [properties.id, id]));
    await server.post(`${layer}/features`, point('a', HERE, { again: true }));
    expect(await numbers()).toEqual({ a: 1, b: 2 });
    await server.post(`${layer}/features`, point(1, [-100, -40]));
    expect(await numbers()).toEqual({ a: undefined, b: undefined });
    await server.delete(`${layer}/features/1`);
    expect(await numbers()).toEqual({ a: 1, b: 2 });
  });

  test('with no geometry is kept, counted and left off the map', async () => {
    const layer = await newLayer([point(1, HERE)]);
    const parked = { ...point(1, HERE), geometry: null };
    expect((await server.put(`${layer}/features/1`, parked)).body).toMatchObject({
      withoutGeometry: 1,
    });
    expect(await inTile(layer)).toEqual([]);
    expect(await server.json(`${layer}/features/1`)).toEqual(parked);
  });

  test('that is not quite GeoJSON is stored as GeoJSON in degrees', async () => {
    const layer = await newLayer();
    const crs = { type: 'name', properties: { name: 'EPSG:3857' } };
    await server.post(`${layer}/features`, { ...collection([point(1, [1113194.9079, 0])]), crs });
    expect(await server.json(`${layer}/features/1`)).toEqual(point(1, [expect.closeTo(10, 6), 0]));
    await server.put(`${layer}/features/2`, { type: 'Point', coordinates: HERE });
    expect(await server.json(`${layer}/features/2`)).toEqual({
      ...point(2, HERE),
      properties: null,
    });
    await server.post(
      `${layer}/features`,
      JSON.stringify(point(3, HERE, { v: 0 })).replace(':0', ':NaN'),
    );
    expect(await server.json(`${layer}/features/3`)).toEqual(point(3, HERE, { v: null }));
  });

  test('follows a CRS that a long body states only at its end', async () => {
    const layer = await newLayer();
    const features = Array.from({ length: 3001 }, (_, id) => point(id, [1113194.9079, 0]));
    const written = await server.put(layer, { ...collection(features), crs: 'EPSG:3857' });
    expect(written.body).toMatchObject({ created: 3001 });
    for (const id of [0, 1500, 3000]) {
      const feature = await server.json(`${layer}/features/${id}`);
      expect(feature).toEqual(point(id, [expect.closeTo(10, 6), 0]));
    }
  });
});

describe('a write that is refused changes nothing', () => {
  const after = (feature: unknown) => collection([point(2, HERE), feature as object]);
  test.each([
    [
      'metres',
      after(point('x', [2600000, 1200000])),
      /feature 2 \(id "x", line 1\).*(metres|degrees)/,
    ],
    [
      'a broken geometry',
      after({ ...point('x', HERE), geometry: { type: 'Polygon', coordinates: 5 } }),
      /feature 2 \(id "x"/,
    ],
    ['an id that is an object', after(point({}, HERE)), /feature 2 .*text or a number/],
    ['an id that no URL can name', after(point('..', HERE)), /feature 2 .*an id cannot/],
    ['an id with a tab', after(point('a\tb', HERE)), /feature 2 .*control character/],
    ['a long id', after(point('x'.repeat(257), HERE)), /feature 2 .*256/],
    [
      'properties that are text',
      after({ ...point('x', HERE), properties: 'x' }),
      /feature 2.*properties/,
    ],
    ['a member that is no feature', after({ hello: 1 }), /feature 2.*expected a GeoJSON Feature/],
    [
      'a fault far into the body',
      Array.from({ length: 3000 }, (_, id) => point(id, id < 2500 ? HERE : [8]))
        .map((feature) => JSON.stringify(feature))
        .join('\n'),
      /feature 2501 \(id 2500, line 2501\)/,
    ],
    ['cut-off JSON', JSON.stringify(after(point(3, HERE))).slice(0, -20), /cut off/],
    ['no body', '', /empty/],
  ])('with %s', async (_, body, cause) => {
    const layer = await newLayer([point(1, HERE)]);
    for (const refused of [
      await server.post(`${layer}/features`, body),
      await server.put(layer, body),
    ]) {
      expect(refused).toMatchObject({
        status: 400,
        body: { detail: expect.stringMatching(cause) },
      });
    }
    expect(await idsOf(layer)).toEqual([1]);
  });

  test('when it would lose data by a slip', async () => {
    const layer = await newLayer([point(1, HERE)]);
    const slips = [
      server.put(layer, point(2, HERE)),
      server.put(layer, collection([point(2, HERE), point('2', HERE)])),
      server.put(`${layer}/features/1`, point(2, HERE)),
      server.put(`${layer}/features/1`, collection([point(1, HERE)])),
      server.delete(`${layer}/features`),
      server.delete(`${layer}/features/`),
      server.delete(`${layer}/features/..`),
      server.put('/catalog', collection([])),
      server.put('/a,b', collection([])),
    ];
    expect((await Promise.all(slips)).map(({ status }) => status)).toEqual(slips.map(() => 400));
    expect(await server.json(layer)).toMatchObject({ live_version: 1 });
  });

  test('when its body is over the limit, declared or not, packed or not', async () => {
    const layer = await newLayer();
    const large = JSON.stringify(point(1, HERE, { text: 'x'.repeat(2 ** 21) }));
    const path = `${layer}/features`;
    expect((await server.post(path, large)).body).toMatchObject({
      status: 413,
      detail: expect.stringContaining('--max-body-size'),
    });
    expect((await server.post(path, gzipSync(large), { 'Content-Encoding': 'gzip' })).status).toBe(
      413,
    );
    const streamed = await server.get(path, {
      method: 'POST',
      headers: { Authorization: `Bearer ${WRITE_TOKEN}` },
      body: new Blob([large]).stream(),
      duplex: 'half',
    });
    expect(streamed.status).toBe(413);
    expect(await idsOf(layer)).toEqual([]);
  });

  test('when its source is a file', async () => {
    const tries = [
      server.put('/file', collection([])),
      server.post('/file/features', point(1, HERE)),
      server.delete('/file'),
    ];
    expect((await Promise.all(tries)).map(({ status }) => status)).toEqual([405, 405, 405]);
  });

  test('when its token is wrong, or the server has none', async () => {
    expect((await server.put('/nope', collection([]), { Authorization: 'Bearer no' })).status).toBe(
      401,
    );
    const cwd = makeFolder();
    const closed = await startServer([], {
      cwd,
      config: { sources: { vans: { live: true, expire_after: '1ms' } } },
    });
    const refused = await closed.json('/vans', {
      method: 'DELETE',
      headers: { Authorization: 'Bearer undefined' },
    });
    expect(refused.status).toBe(403);
    expect(refused.detail).toContain('TILEWRIGHT_WRITE_TOKEN');
    expect((await closed.get('/vans/0/0/0')).status).toBe(204);
    expect(existsSync(join(cwd, 'tilewright-state'))).toBe(false);
  });
});

describe('If-Match', () => {
  test('lets one of several editors of a feature through', async () => {
    const layer = await newLayer([point(1, HERE), point(2, HERE)]);
    const path = `${layer}/features/1`;
    const guard = { 'If-Match': (await server.get(path)).headers.get('etag') };
    await server.put(`${layer}/features/2`, point(2, HERE));
    const edits = await Promise.all(
      [0, 1, 2].map((n) => server.put(path, point(1, HERE, { n }), guard)),
    );
    expect(edits.map(({ status }) => status).sort()).toEqual([200, 412, 412]);
    const winner = edits.findIndex(({ status }) => status === 200);
    expect(await server.json(path)).toMatchObject({ properties: { n: winner } });
    expect((await server.delete(path, undefined, guard)).status).toBe(412);
    expect((await server.delete(path, undefined, { 'If-Match': edits[winner].etag })).status).toBe(
      200,
    );
  });

  test('guards a layer, and If-None-Match a creation', async () => {
    const layer = await newLayer([point(1, HERE)]);
    const guard = { 'If-Match': (await server.get(`${layer}/features`)).headers.get('etag') };
    expect((await server.post(`${layer}/features`, point(2, HERE), guard)).status).toBe(200);
    const refused = await Promise.all([
      server.put(layer, collection([]), guard),
      server.delete(layer, undefined, { 'If-Match': '"nonsense"' }),
      server.put(layer, collection([]), { 'If-None-Match': '*' }),
      server.put(`${layer}/features/1`, point(1, HERE), { 'If-None-Match': '*' }),
      server.put(`${layer}/features/3`, point(3, HERE), { 'If-Match': '*' }),
    ]);
    expect(refused.map(({ status }) => status)).toEqual(refused.map(() => 412));
    expect(await idsOf(layer)).toEqual([1, 2]);
  });
});

describe('a configured layer', () => {
  test('with order_by keeps the newer position', async () => {
    const at = (seen: unknown, longitude: number) => point('van', [longitude, 0], { seen });
    const send = async (...features: object[]) =>
      (await server.post('/fleet/features', collection(features))).body;
    const longitude = async () =>
      (await server.json('/fleet/features/van')).geometry.coordinates[0];
    expect(
      await send(at('2027-01-02T12:00:00.0002Z', 1), at('2027-01-02T11:00:00Z', 2)),
    ).toMatchObject({ created: 1, skipped: 1 });
    expect(await send(at('2027-01-02T13:00:00.0001+01:00', 3))).toMatchObject({
      updated: 0,
      skipped: 1,
    });
    expect(await longitude()).toBe(1);
    expect(await send(at('2027-01-02 12:00:01', 4))).toMatchObject({ updated: 1 });
    expect(await longitude()).toBe(4);
    for (const seen of [undefined, 'yesterday', '2027-13-45']) {
      expect((await send(at(seen, 5))).detail).toMatch(/feature 1 \(id "van".*"seen"/);
    }
  });

  test('with expire_after loses the features that stop reporting', async () => {
    await server.post('/brief/features', point('quiet', HERE));
    await eventually(async () => {
      await server.post('/brief/features', point('busy', HERE));
      expect((await inTile('/brief')).map(({ properties }) => properties.id)).toEqual(['busy']);
    });
    expect((await server.get('/brief/features/quiet')).status).toBe(404);
  });

  test('lets nothing out that its fields and filter exclude', async () => {
    const secret = { name: 'open', use: 'civil', code: 'SECRET' };
    await server.put('/guarded', collection([point(1, HERE, secret), point(2, HERE, secret)]));
    await server.post('/guarded/features', { ...point(1, HERE, secret), extra: 'SECRET' });
    await server.post('/guarded/features', point(2, HERE, { name: 'SECRET', use: 'military' }));
    const paths = [
      '',
      '/stats',
      '/features',
      '/features/1',
      '/features/1?fields=code',
      '/features/2',
      '/0/0/0?fields=code',
    ];
    for (const path of paths)
      expect(await textOf(`/guarded${path}`)).not.toMatch(/SECRET|military|civil/);
    expect(await server.json('/guarded/features/1')).toEqual(point(1, HERE, { name: 'open' }));
    expect(await inTile('/guarded')).toMatchObject([{ id: 1, properties: { name: 'open' } }]);
    expect(await inTile("/guarded?filter=code='SECRET'")).toEqual([]);
  });

  test('with id takes ids from that property, and stays when it is deleted', async () => {
    await server.post('/coded/features', point('ignored', HERE, { code: 5 }));
    expect((await server.post('/coded/features', point(1, HERE))).status).toBe(400);
    expect(await inTile('/coded')).toMatchObject([{ id: 5 }]);
    expect(await idsOf('/coded')).toEqual([5]);
    await server.delete('/coded');
    expect(await inTile('/coded')).toEqual([]);
  });
});
