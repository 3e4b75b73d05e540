import { execFileSync } from 'node:child_process';
import { copyFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { beforeAll, describe, expect, it } from 'vitest';
import { labelled } from '../../../support/geojson.js';
import { findProgram } from '../../../support/programs.js';
import { eventually, makeFolder, startServer, type TestServer } from '../../../support/server.js';
import { fetchTile } from '../../../support/tiles.js';

const ogr2ogr = findProgram('ogr2ogr', 'apt-get install gdal-bin');

describe.skipIf(!ogr2ogr).concurrent('files that GDAL wrote', () => {
  const cwd = makeFolder({ 'old.geojson': labelled('old'), 'new.geojson': labelled('new') });
  const folder = makeFolder();
  const convert = (...args: string[]) => execFileSync(ogr2ogr!, args, { cwd });
  let server: TestServer;

  const shows = (name: string, label: string) =>
    eventually(async () => {
      const { features } = await fetchTile(`${server.url}/${name}/0/0/0`);
      expect(features[0].properties.label).toBe(label);
    });

  beforeAll(async () => {
    convert(join(folder, 'shape.shp'), 'old.geojson');
    convert('new.shp', 'new.geojson');
    convert(join(folder, 'open.gpkg'), 'old.geojson', '-lco', 'SPATIAL_INDEX=NO');
    copyFileSync(join(folder, 'open.gpkg'), join(folder, 'layers.gpkg'));
    server = await startServer([folder]);
  });

  it("are read again when only a Shapefile's table changes", async () => {
    await shows('shape', 'old');
    copyFileSync(join(cwd, 'new.dbf'), join(folder, 'shape.dbf'));
    await shows('shape', 'new');
  });

  it('are read again when an open GeoPackage is edited through its -wal', async () => {
    const path = join(folder, 'open.gpkg');
    const database = new Database(path);
    database.exec("PRAGMA journal_mode = WAL; UPDATE old SET label = 'first'");
    await shows('open', 'first');
    const { mtimeMs } = statSync(path);
    database.exec("UPDATE old SET label = 'second'");
    await shows('open', 'second');
    expect(statSync(path).mtimeMs).toBe(mtimeMs);
    database.close();
  });

  it('give a source for each layer once a GeoPackage has two', async () => {
    convert('-update', join(folder, 'layers.gpkg'), 'new.geojson');
    await shows('layers.new', 'new');
    await shows('layers.old', 'old');
    expect((await server.get('/layers')).status).toBe(404);
  });
});
