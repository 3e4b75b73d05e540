import { once } from 'node:events';
import { copyFileSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { deflateSync, gzipSync } from 'node:zlib';
import express from 'express';
import Database from 'libsql';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { exportTo, pngOf, pointTile, writeMbtiles } from '../../../support/archives.js';
import {
  eventually,
  makeFolder,
  runProgram,
  startServer,
  type TestServer,
} from '../../../support/server.js';
import { fetchTile } from '../../../support/tiles.js';

const tileOf = (age: string) => pointTile({ roads: { age, text: 'x'.repeat(2000) } });
const STORED = gzipSync(tileOf('old'));
const LAYERS = [
  {
    id: 'roads',
    description: 'All roads',
    fields: { age: 'When it was built' },
    minzoom: 2,
    maxzoom: 3,
  },
];
const METADATA = {
  ...{
    name: 'Roads',
    format: 'pbf',
    bounds: '-100,-50,20,60',
    center: '1,2,2',
    attribution: 'The survey',
  },
  ...{
    description: 'Ways',
    generator_options: 'tool /home/me/roads.json',
    json: JSON.stringify({ vector_layers: LAYERS }),
  },
};
const versions: Record<string, Record<string, string>> = { old: {}, new: {} };

async function raw(url: string, encoding: string) {
  const [response] = await once(get(url, { headers: { 'accept-encoding': encoding } }), 'response');
  return { headers: response.headers, body: await buffer(response) };
}

const ageAt = async (url: string) => (await fetchTile(url)).features[0].properties.age;

beforeAll(async () => {
  const converting = Object.entries(versions).map(async ([age, paths]) => {
    const tile = gzipSync(tileOf(age));
    const tiles = { '1/0/0': tile, '2/1/0': tile, '3/7/7': tile, '3/0/0': gzipSync('') };
    paths.mbtiles = writeMbtiles(join(makeFolder(), 'roads.mbtiles'), METADATA, tiles);
    paths.pmtiles = (await exportTo('roads.pmtiles', [paths.mbtiles])).path;
  });
  await Promise.all(converting);
});

describe('archives in a folder', () => {
  let server: TestServer;
  let folder: string;

  beforeAll(async () => {
    const [mbtiles, pmtiles] = [versions.old.mbtiles, versions.old.pmtiles].map((path) =>
      readFileSync(path),
    );
    folder = makeFolder({
      ...{
        'mbtiles.mbtiles': mbtiles,
        'pmtiles.PMTiles': pmtiles,
        'mb.mbtiles': mbtiles,
        'pm.pmtiles': pmtiles,
      },
      'short.pmtiles': pmtiles.subarray(0, -10),
      'scrambled.pmtiles': Buffer.from(pmtiles).fill(255, 127, 200),
      'half.mbtiles': mbtiles.subarray(0, 5000),
      'text.mbtiles': 'hello',
    });
    writeMbtiles(join(folder, 'photo.mbtiles'), { format: 'jpg' }, { '1/1/0': pngOf(1, 2, 3) });
    const odd = {
      '0/0/0': tileOf('plain'),
      '1/0/0': deflateSync(tileOf('zlib')),
      '1/1/1': STORED.subarray(0, 50),
    };
    writeMbtiles(join(folder, 'bare.mbtiles'), {}, odd);
    const textual = new Database(
      writeMbtiles(join(folder, 'textual.mbtiles'), METADATA, { '0/0/0': STORED }),
    );
    textual.exec(`UPDATE tiles SET tile_data = CAST(tile_data AS TEXT);
      UPDATE metadata SET value = CAST(x'e9' AS TEXT) WHERE name = 'name'`);
    textual.close();
    server = await startServer([folder]);
  });

  describe.each(['mbtiles', 'pmtiles'])('%s', (name) => {
    it('passes stored bytes through, and recodes them for a client that cannot take them', async () => {
      const url = `${server.url}/${name}/2/1/0`;
      const [stored, plain, brotli] = await Promise.all(
        ['br, gzip', 'identity', 'br'].map((encoding) => raw(url, encoding)),
      );
      expect(stored).toMatchObject({ body: STORED, headers: { 'content-encoding': 'gzip' } });
      expect(plain.body).toEqual(tileOf('old'));
      expect(brotli.headers).toMatchObject({ 'content-encoding': 'br', etag: stored.headers.etag });
      expect((await fetch(url, { headers: { 'if-none-match': stored.headers.etag } })).status).toBe(
        304,
      );
    });

    it('answers 204 for a tile that is missing or empty, 404 outside its zooms, and 400 to a selection', async () => {
      const paths = [
        '/2/1/3',
        '/3/0/0',
        '/0/0/0',
        '/4/0/0',
        '/2/1/0?filter=age=1',
        '?fields=age',
        '/features',
      ];
      const responses = await Promise.all(paths.map((path) => server.get(`/${name}${path}`)));
      expect(responses.map(({ status }) => status)).toEqual([204, 204, 404, 404, 400, 400, 404]);
    });

    it('makes TileJSON of its metadata', async () => {
      const tileJson = await server.json(`/${name}`);
      expect(tileJson).toMatchObject({
        ...{
          name: 'Roads',
          description: 'Ways',
          attribution: 'The survey',
          minzoom: 1,
          maxzoom: 3,
        },
        ...{ bounds: [-100, -50, 20, 60], vector_layers: LAYERS },
      });
      expect(JSON.stringify(tileJson)).not.toContain('/home/me');
      const tile = await fetch(tileJson.tiles[0].replace('{z}/{x}/{y}', '2/1/0'));
      expect(tile.headers.get('cache-control')).toContain('immutable');
    });

    it('is shown by inspect', async () => {
      const { stdout } = await runProgram(['inspect', versions.old[name]]);
      expect(stdout).toMatch(
        /count +[34] tiles\n +zooms +1 to 3[^]*roads\n +zooms +2 to 3\n +fields +age/,
      );
    });
  });

  it('serves images with their true type, and 404 where there is none', async () => {
    const response = await server.get('/photo/1/1/0.png');
    expect(response.headers.get('content-type')).toBe('image/png');
    expect(Buffer.from(await response.arrayBuffer())).toEqual(pngOf(1, 2, 3));
    expect((await server.get('/photo/1/0/0')).status).toBe(404);
  });

  it('reads an archive with no metadata, and tiles that are plain or zlib', async () => {
    expect((await server.json('/bare')).vector_layers).toEqual([
      { id: 'roads', fields: { age: 'String', text: 'String' }, minzoom: 0, maxzoom: 1 },
    ]);
    expect([
      await ageAt(`${server.url}/bare/0/0/0`),
      await ageAt(`${server.url}/bare/1/0/0`),
    ]).toEqual(['plain', 'zlib']);
    const damaged = await raw(`${server.url}/bare/1/1/1`, 'identity');
    expect(JSON.parse(damaged.body.toString())).toMatchObject({
      status: 503,
      detail: expect.stringContaining('cut off'),
    });
  });

  it('reads tiles that are stored as text, and metadata that is not UTF-8', async () => {
    expect(await ageAt(`${server.url}/textual/0/0/0`)).toBe('old');
  });

  it('lists damaged archives with their errors, which show no path', async () => {
    const { tiles } = await server.json('/catalog');
    for (const name of ['short', 'scrambled', 'half'])
      expect(tiles[name].error).toMatch(/^\w+\.\w+: the archive is damaged/);
    expect(tiles.text.error).toBe('text.mbtiles: this is not an MBTiles file');
  });

  it('follows an archive that is moved over, written over or deleted', async () => {
    const following = ['mbtiles', 'pmtiles'].map(async (ending) => {
      const name = ending.slice(0, 2);
      const [path, url] = [join(folder, `${name}.${ending}`), `${server.url}/${name}/1/0/0`];
      expect(await ageAt(url)).toBe('old');
      copyFileSync(versions.new[ending], `${path}.part`);
      renameSync(`${path}.part`, path);
      await eventually(async () => expect(await ageAt(url)).toBe('new'));
      writeFileSync(path, readFileSync(versions.old[ending]));
      await eventually(async () => expect(await ageAt(url)).toBe('old'));
      rmSync(path);
      await eventually(async () => expect((await fetch(url)).status).toBe(404));
    });
    await Promise.all(following);
  });

  it('refuses to start with a limit that an archive cannot keep', async () => {
    const config = { sources: { roads: { input: versions.old.pmtiles, fields: ['age'] } } };
    const { code, stderr } = await runProgram(['serve', '--port', '0'], { config });
    expect([code, stderr]).toEqual([1, expect.stringContaining('cannot take "fields"')]);
  });
});

describe('PMTiles behind a URL', () => {
  const origin = { age: 'old', mode: 'well', held: [] as (() => void)[] };
  let listener, url: string, server: TestServer;

  beforeAll(async () => {
    const app = express();
    app.get('/steady.pmtiles', (_req, res) => res.sendFile(versions.old.pmtiles));
    app.get('/whole.pmtiles', (_req, res) => res.send(readFileSync(versions.old.pmtiles)));
    app.get('/roads.pmtiles', (req, res) => {
      const send = () =>
        res.sendFile(versions[origin.age].pmtiles, { headers: { ETag: `"${origin.age}"` } });
      if (origin.mode === 'failing' || req.query.key !== 'secret') res.sendStatus(500);
      else if (origin.mode === 'slow') origin.held.push(send);
      else send();
    });
    await once((listener = app.listen(0, '127.0.0.1')), 'listening');
    url = `http://127.0.0.1:${listener.address().port}`;
    server = await startServer([
      `${url}/roads.pmtiles?key=secret`,
      `${url}/steady.pmtiles`,
      '--cache-size',
      '0',
    ]);
  });
  afterAll(() => void listener.close());

  it('is read in ranges, and read anew when it is replaced', async () => {
    expect((await raw(`${server.url}/roads/3/7/7`, 'gzip')).body).toEqual(STORED);
    const before = (await server.json('/roads')).tiles[0];
    origin.age = 'new';
    expect(await ageAt(`${server.url}/roads/3/7/7`)).toBe('new');
    expect((await server.json('/roads')).tiles[0]).not.toBe(before);
  });

  it('holds up no other source while its origin is slow or fails, and recovers', async () => {
    origin.mode = 'slow';
    const slow = server.get('/roads/1/0/0');
    await eventually(() => expect(origin.held).toHaveLength(1));
    expect(await ageAt(`${server.url}/steady/1/0/0`)).toBe('old');
    origin.held[0]();
    expect((await slow).status).toBe(200);

    origin.mode = 'failing';
    expect(await server.json('/roads/1/0/0')).toMatchObject({
      status: 503,
      detail: expect.stringContaining('HTTP 500'),
    });
    expect((await server.json('/catalog')).tiles.roads.error).toBe('the origin answered HTTP 500');
    origin.mode = 'well';
    expect((await server.get('/roads/1/0/0')).status).toBe(200);
    expect((await server.json('/catalog')).tiles.roads.error).toBeUndefined();
    expect(server.output.stdout).not.toContain('secret');
  });

  it('says so if the origin takes no ranges', async () => {
    const { stderr } = await runProgram(['serve', '--port', '0', `${url}/whole.pmtiles`]);
    expect(stderr).toContain('does not answer range requests');
  });
});
