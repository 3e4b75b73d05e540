/** Other programs read what we write, and we serve what they write. */
import { execFile, execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { exportTo, pngOf, pointTile, writeMbtiles } from '../../support/archives.js';
import { chromiumPath, colourAt, launchBrowser, servePage } from '../../support/browser.js';
import { findProgram, reportMissing } from '../../support/programs.js';
import { eventually, makeFolder, startServer } from '../../support/server.js';
import { featuresAt, fetchTileAt } from '../../support/tiles.js';
import { BETWEEN, EAST, HOLE, pixelOf, SQUARES, VIEWPORT, WEST, ZOOM } from '../viewer/places.js';

const ogr2ogr = findProgram('ogr2ogr', 'apt-get install gdal-bin');
const drivers = ogr2ogr ? execFileSync(ogr2ogr, ['--formats'], { encoding: 'utf8' }) : '';
const run = promisify(execFile);

const squares = join(makeFolder({ 'squares.geojson': SQUARES }), 'squares.geojson');

for (const driver of ['MBTiles', 'PMTiles']) {
  const name = `squares.${driver.toLowerCase()}`;
  const hasDriver = drivers.includes(driver);
  if (ogr2ogr && !hasDriver) {
    reportMissing(`GDAL's ${driver} driver`, 'install GDAL 3.8 or later (conda-forge has it)');
  }

  describe.skipIf(!hasDriver)(`GDAL's ${driver}`, () => {
    it('finds every feature of an export, with its area', async () => {
      const { path } = await exportTo(name, [squares, '--max-zoom', '7']);
      const sql = 'SELECT side, OGR_GEOM_AREA AS area FROM squares';
      const { stdout } = await run(ogr2ogr, [
        '-f',
        'CSV',
        '/vsistdout/',
        path,
        '-dialect',
        'OGRSQL',
        '-sql',
        sql,
      ]);
      const areas = { west: 0, east: 0 };
      for (const [side, area] of stdout
        .trim()
        .split('\n')
        .slice(1)
        .map((line) => line.split(',')))
        areas[side] += Number(area);
      // Twelve degrees by twelve, in square metres of Web Mercator; the hole is a sixteenth.
      expect(areas.east / (1_335_834 * 1_338_282)).toBeCloseTo(1, 3);
      expect(areas.west / areas.east).toBeCloseTo(15 / 16, 3);
    });

    it('writes an archive that is served rightly', async () => {
      const path = join(makeFolder(), name);
      await run(ogr2ogr, ['-f', driver, path, squares, '-dsco', 'MINZOOM=1', '-dsco', 'MAXZOOM=5']);
      const server = await startServer([path]);
      const tileJson = await server.json('/squares');
      expect(tileJson).toMatchObject({
        minzoom: 1,
        maxzoom: 5,
        vector_layers: [{ id: 'squares', fields: { side: 'String' } }],
      });
      expect(tileJson.bounds.map(Math.round)).toEqual([-14, -6, 14, 6]);
      const sidesAt = async ([lon, lat]) =>
        featuresAt(await fetchTileAt(`${server.url}/squares`, lon, lat, 5), lon, lat).map(
          ({ properties }) => properties.side,
        );
      expect(await Promise.all([[-8, -4], HOLE, [8, 4]].map(sidesAt))).toEqual([
        ['west'],
        [],
        ['east'],
      ]);
    });
  });
}

describe.skipIf(!chromiumPath)('in Chromium', () => {
  let browser: Browser;
  beforeAll(async () => void (browser = await launchBrowser()));
  afterAll(() => browser.close());

  it('MapLibre draws an export with no server of ours', async () => {
    const { path } = await exportTo('squares.pmtiles', [squares, '--max-zoom', '2']);
    const site = await servePage(`
      import * as maplibre from 'maplibre-gl';
      import { FileSource, PMTiles, Protocol } from 'pmtiles';
      const bytes = Uint8Array.from(atob('${readFileSync(path, 'base64')}'), (char) => char.charCodeAt(0));
      const protocol = new Protocol();
      protocol.add(new PMTiles(new FileSource(new File([bytes], 'squares'))));
      maplibre.addProtocol('pmtiles', protocol.tile);
      const layer = { id: 'a', type: 'fill', source: 'a', 'source-layer': 'squares', paint: { 'fill-color': '#0000ff' } };
      const style = { version: 8, sources: { a: { type: 'vector', url: 'pmtiles://squares' } }, layers: [layer] };
      new maplibre.Map({ container: 'map', zoom: ${ZOOM}, style, attributionControl: false });`);
    const page = await browser.newPage({ viewport: VIEWPORT });
    try {
      await page.goto(site.url);
      const colours = () =>
        Promise.all([WEST, EAST, HOLE, BETWEEN].map((place) => colourAt(page, ...pixelOf(place))));
      await eventually(async () =>
        expect(await colours()).toEqual(['#0000ff', '#0000ff', '#ffffff', '#ffffff']),
      );
    } finally {
      await page.close();
      site.close();
    }
  });

  it('the viewer draws a raster archive, and lists the layers of a vector one', async () => {
    const folder = makeFolder();
    const layers = Array.from({ length: 30 }, (_, i) => [`layer_${i}`, { rank: i }]);
    writeMbtiles(
      join(folder, 'base.mbtiles'),
      {},
      { '0/0/0': pointTile(Object.fromEntries(layers)) },
    );
    writeMbtiles(join(folder, 'photo.mbtiles'), {}, { '0/0/0': pngOf(200, 100, 50) });
    const { url } = await startServer([folder]);
    const page = await browser.newPage({
      viewport: { width: 1000, height: 700 },
      reducedMotion: 'reduce',
    });
    await page.goto(`${url}/#map=1/0/0`);
    await eventually(async () => expect(await colourAt(page, 700, 200)).toBe('#c86432'));
    await eventually(async () => expect(await page.locator('.layers li').count()).toBe(30));
    await page.getByText('base', { exact: true }).click();
    await page.getByText('layer_29').waitFor();
    await eventually(async () =>
      expect(await page.locator('.controls :is(select, .code):visible').count()).toBe(0),
    );
  });
});
