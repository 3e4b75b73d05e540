import { gzipSync } from 'node:zlib';
import Database from 'libsql';
import { describe, expect, it } from 'vitest';
import { describeTile } from '../../../workers/inspect/tile.js';
import { findProgram } from '../../support/programs.js';
import { convert, featureOf, fileWith } from '../../support/read.js';
import { runProgram, startServer } from '../../support/server.js';
import { fetchTile } from '../../support/tiles.js';

const ogr2ogr = findProgram('ogr2ogr', 'apt-get install gdal-bin');

describe('tilewright inspect', () => {
  it("shows a data file's CRS, bounds, count and fields", async () => {
    const file = fileWith('trees.csv', 'Ost;Nord;Art\n2600000;1200000;Eiche\n');
    const { stdout } = await runProgram([
      'inspect',
      file,
      '--crs',
      '2056',
      '--x',
      'Ost',
      '--y',
      'Nord',
    ]);
    expect(stdout).toMatch(
      /trees\n +count +1 feature \(points\)\n +CRS +EPSG:2056\n +bounds +7\.4386\d*, 46\.951.*\n +fields +Art +String/,
    );
  });

  it.each([
    ['a.csv', `lon,lat\n1,2${','.repeat(12e6)}\n`],
    ['b.csv', `wkt\n"LINESTRING(${'1 1,2 2,'.repeat(1e6)}3 3)"\n`],
  ])('refuses a row of %s that would overrun the heap, by its line', async (name, text) => {
    const env = { NODE_OPTIONS: '--max-old-space-size=64' };
    const { code, stderr } = await runProgram(['inspect', fileWith(name, text)], { env });
    expect(stderr).toMatch(/csv: line 2: reading this row would run out of memory/);
    expect(code).toBe(1);
  });

  it.runIf(ogr2ogr)('refuses a text in a GeoPackage that would overrun the heap', async () => {
    const source = fileWith('a.geojson', featureOf('Point', [1, 2], { essay: 'x' }));
    const file = convert(ogr2ogr, source, 'a.gpkg', '-lco', 'SPATIAL_INDEX=NO');
    const database = new Database(file);
    database.exec('UPDATE a SET essay = hex(zeroblob(15000000))');
    database.close();
    const env = { NODE_OPTIONS: '--max-old-space-size=64' };
    const { stderr } = await runProgram(['inspect', file], { env });
    expect(stderr).toMatch(/row 1: reading this text would run out of memory/);
  });

  it('shows what takes the bytes of a tile, from a URL or a file', async () => {
    const rows = [1, 2, 3].map((n) => `${n},${n},a,${String(n).repeat(500)}x`);
    const server = await startServer([
      fileWith('a.csv', ['lon,lat,kind,essay', ...rows].join('\n')),
    ]);
    const url = `${server.url}/a/0/0/0`;
    const [{ stdout }, { bytes }] = await Promise.all([
      runProgram(['inspect', url, '--json']),
      fetchTile(url),
    ]).finally(server.stop);
    const report = JSON.parse(stdout);
    expect(report).toEqual(describeTile(gzipSync(bytes)));
    expect(report.layers).toMatchObject([
      { name: 'a', features: { points: 3 }, bytes: { total: bytes.length } },
    ]);
    // Each essay has six bytes of framing and two of tags; the key has two of framing.
    expect(report.layers[0].fields[0]).toEqual({
      name: 'essay',
      features: 3,
      distinctValues: 3,
      bytes: 3 * (501 + 8) + 7,
    });
    expect((await runProgram(['inspect', fileWith('a.mvt', bytes)])).stdout).toMatch(
      /essay +1\.5 kB +9\d% +3 values/,
    );
  });

  it('refuses in one line what is not a tile', async () => {
    const { code, stderr } = await runProgram(['inspect', fileWith('a.pbf', '<html>')]);
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/^tilewright: .*a\.pbf: this is not a vector tile.*\n$/),
    ]);
  });
});
