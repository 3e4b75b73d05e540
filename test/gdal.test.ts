import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import { findProgram } from './support/programs.js';
import { makeFolder, startServer } from './support/server.js';
import { featuresAt, fetchTile, tileAt, tilePath } from './support/tiles.js';

const ogrinfo = findProgram('ogrinfo', 'install GDAL (gdal-bin on Debian)');
const [LON, LAT] = [-87.65, 41.85];
const METRES_PER_RADIAN = 6378137;

describe.skipIf(!ogrinfo)("GDAL's ogrinfo", () => {
  let url: string;
  beforeAll(async () => {
    ({ url } = await startServer([fileURLToPath(new URL('../data', import.meta.url))]));
  });

  async function inspect(source: string, zoom: number, ...args: string[]) {
    const path = tilePath(tileAt(LON, LAT, zoom));
    const tile = await fetchTile(`${url}/${source}/${path}`);
    // GDAL takes the place of a tile from its path.
    const file = join(makeFolder({ [`${path}.pbf`]: tile.bytes }), `${path}.pbf`);
    const { stdout, stderr } = await promisify(execFile)(
      ogrinfo,
      ['-ro', '-al', '-oo', 'CLIP=NO', ...args, file],
      { maxBuffer: 2 ** 26 },
    );
    expect(stderr).toBe('');
    return { tile, report: stdout };
  }

  test.each([
    ['cities', 2, 'POINT'],
    ['us-state-borders', 3, 'LINESTRING'],
    ['us-counties', 0, 'POLYGON'],
    ['countries', 0, 'POLYGON'],
  ])('reads every feature of %s at zoom %i', async (source, zoom, kind) => {
    const { tile, report } = await inspect(source, zoom);
    expect(tile.features.length).toBeGreaterThan(10);
    expect(report).toContain(`Layer name: ${source}\n`);
    expect(report.match(new RegExp(`^  (MULTI)?${kind} \\(`, 'gm'))).toHaveLength(
      tile.features.length,
    );
  });

  test('finds Cook County at Chicago, with its id', async () => {
    const x = (METRES_PER_RADIAN * LON * Math.PI) / 180;
    const y = METRES_PER_RADIAN * Math.asinh(Math.tan((LAT * Math.PI) / 180));
    const { tile, report } = await inspect(
      'us-counties',
      7,
      '-spat',
      ...[x, y, x + 1, y + 1].map(String),
    );
    expect(report.match(/^OGRFeature/gm)).toHaveLength(1);
    expect(report).toContain('name (String) = Cook');
    expect(report).toContain(`mvt_id (Integer64) = ${featuresAt(tile, LON, LAT)[0].id}\n`);
  });
});
