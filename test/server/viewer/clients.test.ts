import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { type SnippetFacts, SNIPPETS } from '../../../server/viewer/snippets.js';
import { chromiumPath, colourAt, launchBrowser, servePage } from '../../support/browser.js';
import { findProgram } from '../../support/programs.js';
import { eventually, makeFolder, startServer } from '../../support/server.js';
import {
  BETWEEN,
  EAST,
  HOLE,
  pixelOf,
  type Place,
  SQUARES,
  VIEWPORT,
  WEST,
  ZOOM,
} from './places.js';

const ogrinfo = findProgram('ogrinfo', 'apt-get install gdal-bin');

let facts: SnippetFacts;

beforeAll(async () => {
  const { url } = await startServer([makeFolder({ 'squares.geojson': SQUARES })]);
  facts = {
    name: 'squares',
    tileJsonUrl: `${url}/squares`,
    styleUrl: `${url}/squares/style.json`,
    tileUrl: `${url}/squares/{z}/{x}/{y}.pbf`,
    layers: ['squares'],
    minzoom: 0,
    maxzoom: 22,
    center: [0, 0],
    zoom: ZOOM,
    colour: '#0000ff',
  };
});

describe.skipIf(!chromiumPath)('a page on another origin', () => {
  let browser: Browser;
  beforeAll(async () => void (browser = await launchBrowser()));
  afterAll(() => browser.close());

  /** Runs the viewer's snippet as it is, and then `more`. */
  async function open(client: string, more: string) {
    const site = await servePage(`${SNIPPETS[client](facts).code}\n${more}`);
    const page = await browser.newPage({ viewport: VIEWPORT });
    const errors: string[] = [];
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    onTestFinished(async () => {
      await page.close();
      site.close();
      expect(errors).toEqual([]);
    });
    await page.goto(site.url);
    return page;
  }

  const shows = (page: Page, place: Place, colour: string) =>
    eventually(async () => expect(await colourAt(page, ...pixelOf(place))).toBe(colour));

  it.each(['MapLibre', 'mapbox-gl'])(
    'draws the style in %s, and hovers by feature state',
    async (client) => {
      const page = await open(
        client,
        `const where = { source: 'squares', sourceLayer: 'squares' };
      map.on('load', () => map.addLayer({
        id: 'mine', type: 'fill', source: 'squares', 'source-layer': 'squares',
        paint: { 'fill-color': ['case',
          ['boolean', ['feature-state', 'mine'], false], '#ffff00',
          ['==', ['get', 'id'], 'west-1'], '#ff0000', '#00ff00'] },
      }));
      map.on('mousemove', 'mine', ({ features }) => map.setFeatureState({ ...where, id: features[0].id }, { mine: true }));`,
      );
      await shows(page, WEST, '#ff0000');
      await shows(page, EAST, '#00ff00');
      await shows(page, HOLE, '#faf8f4');
      await shows(page, BETWEEN, '#faf8f4');
      await page.mouse.move(...pixelOf(EAST));
      await shows(page, EAST, '#ffff00');
      await shows(page, WEST, '#ff0000');
    },
  );

  it('draws in OpenLayers, and finds the feature under the pointer', async () => {
    const page = await open(
      'OpenLayers',
      `map.on('pointermove', ({ pixel }) => (document.title = map.getFeaturesAtPixel(pixel)[0]?.get('id')));`,
    );
    await shows(page, WEST, '#bfbfff');
    await shows(page, EAST, '#bfbfff');
    await shows(page, HOLE, '#ffffff');
    await shows(page, BETWEEN, '#ffffff');
    await page.mouse.move(...pixelOf(EAST));
    await eventually(async () => expect(await page.title()).toBe('east-1'));
  });
});

describe.skipIf(!ogrinfo)('GDAL', () => {
  const read = async (dataset: string) =>
    (await promisify(execFile)(ogrinfo!, ['-ro', '-al', dataset])).stdout;

  it('reads a tile from the URL that the snippet gives to QGIS', async () => {
    const [, template] = /^URL +(\S+)/m.exec(SNIPPETS.QGIS(facts).code)!;
    const report = await read(`MVT:${template.replace('{z}/{x}/{y}', '0/0/0')}`);
    expect(report).toContain('Feature Count: 2');
    expect(report).toContain('side (String) = east');
  });

  it('reads filtered features as GeoJSON', async () => {
    const report = await read(`${facts.tileJsonUrl}/features?filter=side%3D%27east%27`);
    expect(report).toContain('POLYGON ((2 -6,14 -6,14 6,2 6,2 -6))');
    expect(report).not.toContain('west');
  });
});
