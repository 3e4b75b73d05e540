import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import {
  addressesTo,
  exportTo,
  openPmtiles,
  pngOf,
  pointTile,
  readMbtiles,
  writeMbtiles,
} from '../../support/archives.js';
import { collection, point, startLiveServer } from '../../support/live.js';
import { hasPostgres, startPostgres } from '../../support/postgres.js';
import { eventually, makeFolder, PROGRAM, runProgram, startServer } from '../../support/server.js';
import { decodeTile, fetchTile, tilePath } from '../../support/tiles.js';

const [CITIES, BORDERS] = ['cities', 'us-state-borders'].map((name) =>
  resolve(`data/${name}.geojson`),
);
const hex = (bytes) => Buffer.from(bytes ?? []).toString('hex');

describe('an export', () => {
  const sourcesWith = (own) => ({
    borders: {
      input: BORDERS,
      layer: 'lines',
      minzoom: 2,
      extent: 1024,
      attribution: 'Census',
      ...own,
    },
    cities: {
      input: CITIES,
      filter: 'population > 500000',
      fields: ['name', 'country'],
      tile_fields: ['name'],
      ...own,
    },
  });
  const flags = ['--max-tile-size', '8kB'];
  let pmtiles, mbtiles;

  beforeAll(async () => {
    const config = { sources: sourcesWith({}) };
    [pmtiles, mbtiles] = await Promise.all(
      ['out.pmtiles', 'out.mbtiles'].map((name) =>
        exportTo(name, [...flags, '--max-zoom', '4'], { config }),
      ),
    );
  });

  it('holds in either format what the server gives with the same settings and maxzoom', async () => {
    const server = await startServer(flags, { config: { sources: sourcesWith({ maxzoom: 4 }) } });
    const [archive, { tiles }] = [openPmtiles(pmtiles.path), readMbtiles(mbtiles.path)];
    for (const address of addressesTo(4)) {
      const served = hex(
        (await fetchTile(`${server.url}/borders,cities/${tilePath(address)}`)).bytes,
      );
      expect(hex((await archive.getZxy(address.z, address.x, address.y))?.data)).toBe(served);
      expect(hex(tiles.get(tilePath(address)))).toBe(served);
    }
    expect(tiles.size).toBeGreaterThan(80);
    expect(pmtiles.stdout).toMatch(/had to be thinned/);
  });

  it('describes its layers, zooms and bounds, and no field that tiles lack', async () => {
    const layers = [
      { id: 'lines', fields: { between: 'String' }, minzoom: 2, maxzoom: 4 },
      { id: 'cities', fields: { name: 'String' }, minzoom: 0, maxzoom: 4 },
    ];
    const tileJson = await openPmtiles(pmtiles.path).getTileJson('');
    expect(tileJson).toMatchObject({ name: 'out', minzoom: 0, maxzoom: 4, attribution: 'Census' });
    expect(tileJson.vector_layers).toEqual(layers);
    const { metadata } = readMbtiles(mbtiles.path);
    expect(metadata).toMatchObject({
      name: 'out',
      format: 'pbf',
      minzoom: '0',
      maxzoom: '4',
      bounds: tileJson.bounds.join(),
    });
    expect(JSON.parse(metadata.json)).toEqual({ vector_layers: layers });
  });

  it('converts an archive, and joins one with data, within the zooms and the box asked for', async () => {
    const spot = join(
      makeFolder({ 'spot.geojson': collection([point(1, [-100, 35])]) }),
      'spot.geojson',
    );
    const [converted, copied, joined] = await Promise.all([
      exportTo('again.mbtiles', [pmtiles.path]),
      exportTo('copy.mbtiles', [mbtiles.path]),
      exportTo('both.mbtiles', [mbtiles.path, spot, '--min-zoom', '3', '--bbox', '170,30,-95,38']),
    ]);
    const before = readMbtiles(mbtiles.path).tiles;
    expect(readMbtiles(converted.path).tiles).toEqual(before);
    expect(readMbtiles(copied.path).tiles).toEqual(before);
    const { tiles, metadata } = readMbtiles(joined.path);
    expect([...tiles.keys()].sort()).toEqual(['3/1/3', '3/7/3', '4/2/6', '4/3/6']);
    expect(decodeTile(tiles.get('4/3/6')).layers.map(({ name }) => name)).toEqual([
      'lines',
      'cities',
      'spot',
    ]);
    expect(metadata).toMatchObject({ minzoom: '3', maxzoom: '4' });
  });

  it('converts a raster archive', async () => {
    const png = pngOf(1, 2, 3);
    const input = writeMbtiles(
      join(makeFolder(), 'photo.mbtiles'),
      { format: 'png' },
      { '2/1/3': png },
    );
    const archive = openPmtiles((await exportTo('photo.pmtiles', [input])).path);
    expect(await archive.getHeader()).toMatchObject({
      tileType: 2,
      tileCompression: 1,
      minZoom: 2,
      maxZoom: 2,
    });
    expect(hex((await archive.getZxy(2, 1, 3)).data)).toBe(hex(png));
  });

  it('takes a live layer as it is stored, and a combination as its members', async () => {
    const sources = {
      vans: { live: true },
      cities: { input: CITIES },
      lines: { input: BORDERS },
      both: { combine: ['vans', 'lines'] },
    };
    const config = { state: makeFolder(), sources };
    const server = await startLiveServer([], { config });
    await server.post('/vans/features', collection([point(1, [5, 5]), point(2, [6, 6])]));
    await server.delete('/vans/features/1');
    await server.stop();
    const { path } = await exportTo('live.mbtiles', ['--only', 'both', '--max-zoom', '0'], {
      config,
    });
    const { layers } = decodeTile(readMbtiles(path).tiles.get('0/0/0'));
    expect(layers.map(({ name }) => name)).toEqual(['vans', 'lines']);
    expect(layers[0].features.map(({ id }) => id)).toEqual([2]);
  });

  it('picks a top zoom and says so, and replaces a file only with --force', async () => {
    const cwd = makeFolder({
      'spot.geojson': collection([point(1, [5, 5])]),
      'out.pmtiles': 'mine',
    });
    const refused = await runProgram(['export', 'spot.geojson', '-o', 'out.pmtiles'], { cwd });
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') });
    expect(readFileSync(join(cwd, 'out.pmtiles'), 'utf8')).toBe('mine');
    const forced = await runProgram(['export', '.', '-o', 'out.pmtiles', '--force'], { cwd });
    expect(forced.stdout).toContain('Picked max zoom 10');
    expect(await openPmtiles(join(cwd, 'out.pmtiles')).getHeader()).toMatchObject({
      maxZoom: 10,
      numAddressedTiles: 11,
    });
    expect(readdirSync(cwd).sort()).toEqual(['out.pmtiles', 'spot.geojson']);
  });

  it('gives the same layers again when its last output lies in the folder', async () => {
    const cwd = makeFolder({ 'spot.geojson': collection([point(1, [5, 5])]) });
    for (let turn = 0; turn < 2; turn++) {
      const args = ['export', '.', '-o', 'spot.mbtiles', '--max-zoom', '0', '--force'];
      expect(await runProgram(args, { cwd })).toMatchObject({ code: 0 });
      const { layers } = decodeTile(readMbtiles(join(cwd, 'spot.mbtiles')).tiles.get('0/0/0'));
      expect(layers.map(({ name }) => name)).toEqual(['spot']);
    }
  });

  it('keeps the layers of a configured archive that it replaces', async () => {
    const cwd = makeFolder({ 'spot.geojson': collection([point(1, [5, 5])]) });
    const path = writeMbtiles(join(cwd, 'base.mbtiles'), {}, { '0/0/0': pointTile({ roads: {} }) });
    const config = { sources: { base: { input: path } } };
    await runProgram(['export', 'spot.geojson', '-o', path, '--force'], { cwd, config });
    const { layers } = decodeTile(readMbtiles(path).tiles.get('0/0/0'));
    expect(layers.map(({ name }) => name)).toEqual(['roads', 'spot']);
  });

  it('keeps to the zooms and the attribution of a named combination', async () => {
    const input = join(
      makeFolder({ 'spot.geojson': collection([point(1, [5, 5])]) }),
      'spot.geojson',
    );
    const all = { combine: ['spot'], minzoom: 2, maxzoom: 3, attribution: 'Survey' };
    const config = { sources: { spot: { input }, all } };
    const { path } = await exportTo('all.mbtiles', ['--only', 'all'], { config });
    const { tiles, metadata } = readMbtiles(path);
    expect([...tiles.keys()].sort()).toEqual(['2/2/1', '3/4/3']);
    expect(metadata.attribution).toBe('Survey');
  });

  it('names an archive whose damaged tile it must join, and leaves no file', async () => {
    const cwd = makeFolder({ 'spot.geojson': collection([point(1, [5, -5])]) });
    const good = gzipSync(pointTile({ roads: {} }));
    const bad = Buffer.concat([good.subarray(0, 10), Buffer.alloc(60, 255)]);
    const json = JSON.stringify({ vector_layers: [{ id: 'roads' }] });
    writeMbtiles(join(cwd, 'base.mbtiles'), { json }, { '0/0/0': good, '1/1/1': bad });
    const { code, stderr } = await runProgram(['export', '.', '-o', 'out.pmtiles'], { cwd });
    expect(code).toBe(1);
    expect(stderr.trim()).toMatch(/^.*base\.mbtiles: .*damaged.*$/);
    expect(readdirSync(cwd).sort()).toEqual(['base.mbtiles', 'spot.geojson']);
  });

  it.each([
    [['-o', 'out.zip'], /must end in \.pmtiles or \.mbtiles/],
    [['-o', 'none/out.pmtiles'], /folder does not exist/],
    [['-o', 'out.pmtiles', '--max-zoom', '27'], /from 0 to 26/],
    [['-o', 'out.pmtiles', '--only', 'x'], /no source "x"; there are broken, spot/],
    [['-o', 'out.pmtiles'], /"broken" cannot be exported/],
    [
      ['-o', 'out.mbtiles', '--only', 'spot', '--min-zoom', '4', '--bbox', '90,0,91,1'],
      /no tile within --bbox/,
    ],
  ])('refuses %j and leaves no file', async (args, message) => {
    const cwd = makeFolder({
      'spot.geojson': collection([point(1, [5, 5])]),
      'broken.geojson': '{"type',
    });
    expect(await runProgram(['export', '.', ...args], { cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(message),
    });
    expect(readdirSync(cwd).sort()).toEqual(['broken.geojson', 'spot.geojson']);
  });

  it('leaves no file when it is interrupted', async () => {
    const cwd = makeFolder();
    const child = spawn(
      process.execPath,
      [PROGRAM, 'export', BORDERS, '-o', 'out.pmtiles', '--max-zoom', '24'],
      { cwd },
    );
    let output = '';
    child.stdout.on('data', (text) => (output += text));
    await eventually(() => expect(output).toContain('Exporting')).finally(() =>
      child.kill('SIGINT'),
    );
    expect(await once(child, 'close')).toEqual([130, null]);
    expect(readdirSync(cwd)).toEqual([]);
  });
});

it.skipIf(!hasPostgres())(
  'exports the tables of a database as their mirrors are served',
  async () => {
    const db = await startPostgres();
    try {
      await db.query(`CREATE TABLE zones (id int PRIMARY KEY, name text, geom geometry(Polygon, 4326));
      INSERT INTO zones VALUES (7, 'big', ST_MakeEnvelope(-100, -60, 120, 70, 4326));
      CREATE FUNCTION made(z int, x int, y int) RETURNS bytea AS 'SELECT NULL::bytea' LANGUAGE sql`);
      const config = {
        sources: { zones: { input: db.url, table: 'zones', mirror: true, maxzoom: 3 } },
      };
      const [{ path, stdout }, server] = await Promise.all([
        exportTo('db.mbtiles', [db.url, '--max-zoom', '3']),
        startServer([], { config }),
      ]);
      const { tiles, metadata } = readMbtiles(path);
      for (const address of addressesTo(3).map(tilePath)) {
        expect(hex(tiles.get(address))).toBe(
          hex((await fetchTile(`${server.url}/zones/${address}`)).bytes),
        );
      }
      expect(metadata.bounds.split(',').map((degrees) => Math.round(degrees))).toEqual([
        -100, -60, 120, 70,
      ]);
      expect(stdout).toContain('Leaving out made');
      await server.stop();
    } finally {
      await db.close();
    }
  },
);
