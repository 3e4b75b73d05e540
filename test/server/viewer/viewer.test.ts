import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import express from 'express';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { createTileServer } from '../../../dist/server/index.js';
import { chromiumPath, colourAt, launchBrowser } from '../../support/browser.js';
import {
  eventually,
  makeFolder,
  startServer,
  type TestServer,
  writeTo,
} from '../../support/server.js';
import { EAST, pixelOf, type Place, SQUARES, WEST, ZOOM } from './places.js';

const VIEWPORT = { width: 720, height: 480 };
const MAP_CENTRE = [520, 240];
const AT_SQUARES = `#map=${ZOOM}/0/0`;

// The squares lie on the sea, and these are the theme's colours as they blend with it.
const SEA = '#dde6ec';
const FAINT_GREEN = '#c5dbdc';
const BLUE = '#3f7db7';
const ORANGE = '#e08342';

const channelsOf = (colour: string) => [...Buffer.from(colour.slice(1), 'hex')];

const points = (count: number, x: number, y: number) => ({
  type: 'FeatureCollection',
  features: Array.from({ length: count }, (_, index) => ({
    type: 'Feature',
    properties: { size: index },
    geometry: { type: 'Point', coordinates: [x + (index % 50) / 50, y + index / count] },
  })),
});

describe.skipIf(!chromiumPath)('the viewer', () => {
  let browser: Browser;
  let server: TestServer;
  let folder: string;

  beforeAll(async () => {
    folder = makeFolder({
      'broken.geojson': '{"type": "Feat',
      'crowd.geojson': points(2500, 10, 12),
    });
    const input = join(makeFolder({ 'squares.geojson': SQUARES }), 'squares.geojson');
    const attribution = '<a href="x" onclick="alert(1)">The survey</a>';
    const sources = { squares: { input, tile_fields: ['side'], attribution } };
    [browser, server] = await Promise.all([
      launchBrowser(),
      startServer([folder, '--max-tile-size', '5kB'], { config: { sources } }),
    ]);
  });
  afterAll(() => browser.close());

  /** The test fails if the page throws, breaks its policy or asks another host for anything. */
  async function open(
    url: string,
    options: BrowserContextOptions = {},
    prepare?: (page: Page) => Promise<unknown>,
  ) {
    const page = await browser.newPage({ viewport: VIEWPORT, reducedMotion: 'reduce', ...options });
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on(
      'console',
      (message) =>
        /Content.Security|layers[.[]/.test(message.text()) && faults.push(message.text()),
    );
    page.on('request', (request) => {
      const { protocol, origin } = new URL(request.url());
      if (protocol !== 'data:' && origin !== new URL(url).origin) faults.push(request.url());
    });
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await prepare?.(page);
    await page.goto(url);
    return page;
  }

  const rowOf = (page: Page, name: string) =>
    page.locator('.source', { has: page.getByLabel(`Show ${name}`) });
  const reads = (locator: Locator, text: string | RegExp) =>
    eventually(async () => expect((await locator.allTextContents()).join('\n')).toMatch(text));
  const colourOf = (page: Page, place: Place) => colourAt(page, ...pixelOf(place, MAP_CENTRE));
  const shows = (page: Page, place: Place, colour: string) =>
    eventually(async () => {
      const [seen, wanted] = [await colourOf(page, place), colour].map(channelsOf);
      const difference = Math.max(
        ...seen.map((channel, index) => Math.abs(channel - wanted[index])),
      );
      expect(difference, `${seen} against ${wanted}`).toBeLessThan(3);
    });

  it('is served with a policy that allows no inline code and no other host', async () => {
    const policy = (await server.get('/')).headers.get('content-security-policy');
    expect(policy).toContain("default-src 'none'; script-src 'self'");
    expect((await server.get('/_/viewer/..%2Fserver%2Findex.js')).status).toBe(404);
  });

  it('lists sources with their state, follows changes, toggles and zooms', async () => {
    const page = await open(`${server.url}/${AT_SQUARES}&borders=on`);
    await reads(rowOf(page, 'broken'), /failed.*cut off/);
    await reads(rowOf(page, 'squares'), '2 polygons');
    await reads(page.locator('.tile p'), /crowd · [\d.]+ kB · \d+ ms.* thinned/);
    await reads(page.locator('#activity'), /Queue depth\d+Busy workers\d+ of [1-9]\d*Cache hits\d/);

    await page.getByLabel('Tile borders').uncheck();
    await shows(page, WEST, FAINT_GREEN);
    await page.getByLabel('Show squares').uncheck();
    await shows(page, WEST, SEA);

    writeTo(join(folder, 'broken.geojson'), points(1, 30, 40));
    await reads(rowOf(page, 'broken'), '1 point');
    writeTo(join(folder, 'broken.geojson'), points(3, 30, 40));
    await reads(rowOf(page, 'broken'), '3 points');
    await page.getByLabel('Zoom to broken').click();
    await eventually(() =>
      expect(page.url()).toMatch(/map=[\d.]+\/40\.3\d*\/30\.02.*show\.squares=off/),
    );
  });

  it('colours, filters and inspects, showing the data as text, and keeps it all in the URL', async () => {
    const page = await open(`${server.url}/${AT_SQUARES}`);
    const row = rowOf(page, 'squares');
    await row.getByRole('button', { name: /^squares/ }).click();
    await row.getByLabel('Colour by').selectOption('note');
    await reads(row.locator('.legend .label'), '<img src=x onerror=alert(1)>\nplain');
    await shows(page, WEST, BLUE);
    await shows(page, EAST, ORANGE);

    await row.getByLabel('Filter').fill("side = 'east' AND sied = 1");
    await reads(row.locator('mark'), /^sied$/);
    await reads(row.locator('.filter-note'), 'there is no field "sied"');
    await row.getByLabel('Filter').fill("side = 'west'");
    await reads(row.locator('.filter-note'), '1 feature matches');

    await page.reload();
    await shows(page, WEST, BLUE);
    await shows(page, EAST, SEA);
    await eventually(async () => {
      await page.mouse.click(...pixelOf(WEST, MAP_CENTRE));
      await page.locator('.inspector dt', { hasText: '<b>' }).waitFor({ timeout: 2000 });
    });
    await reads(page.locator('.inspector dd'), 'west-1\nwest\n<img src=x onerror=alert(1)>\n1');
    await reads(page.locator('#credits'), 'The survey');
    expect(await page.locator('main :is(img, a), #sources img').count()).toBe(0);

    await row.getByRole('button', { name: 'Use in your map' }).click();
    await page.getByLabel('QGIS').check();
    await reads(
      page.getByLabel('Snippet'),
      `${server.url}/squares/{z}/{x}/{y}.pbf?filter=side%20%3D%20'west'`,
    );
  });

  it('shows a source that is loading, raster tiles, and layers that have no stats', async () => {
    const tileJson = await server.json('/squares');
    const layers = [{ id: 'squares', fields: { side: 'String' } }, { id: 'unused' }];
    const picture = await browser.newPage({ viewport: { width: 8, height: 8 } });
    await picture.setContent('<body bgcolor="#102030">');
    const body = await picture.screenshot();
    await picture.close();
    const tiles = { slow: { state: 'loading' }, photo: { content_type: 'image/png' }, squares: {} };
    const page = await open(
      `${server.url}/${AT_SQUARES}&open.squares=on&colour.squares=side`,
      {},
      (page) =>
        Promise.all([
          page.route('**/catalog', (route) => route.fulfill({ json: { tiles } })),
          page.route('**/stats*', (route) => route.fulfill({ status: 404 })),
          page.route('**/squares', (route) =>
            route.fulfill({ json: { ...tileJson, vector_layers: layers } }),
          ),
          page.route('**/photo', (route) =>
            route.fulfill({
              json: { minzoom: 0, maxzoom: 5, tiles: [`${server.url}/photo/{z}/{x}/{y}`] },
            }),
          ),
          page.route('**/photo/*/*/*', (route) => route.fulfill({ body })),
        ]),
    );
    await reads(rowOf(page, 'slow'), 'loading');
    await reads(rowOf(page, 'photo'), 'raster');
    const row = rowOf(page, 'squares');
    await reads(row, '2 layers');
    await reads(row.locator('.legend'), /(east|west)\d+(east|west)\d+From the tiles/);
    await row.getByLabel('squares', { exact: true }).uncheck();
    await shows(page, WEST, '#102030');
  });

  it('works under a prefix, with a token, in the dark, at phone width and by keyboard', async () => {
    const inputs = [makeFolder({ 'squares.geojson': SQUARES })];
    const tiles = await createTileServer({ inputs, read_token: 'a+b/c', log_level: 'silent' });
    const app = express().use('/maps', tiles.router).listen(0, '127.0.0.1');
    onTestFinished(() => (app.close().closeAllConnections(), tiles.close()));
    await once(app, 'listening');
    const url = `http://127.0.0.1:${(app.address() as AddressInfo).port}/maps`;

    const viewport = { width: 360, height: 640 };
    const page = await open(`${url}?token=wrong#map=${ZOOM}/0/8`, {
      viewport,
      colorScheme: 'dark',
    });
    await reads(page.locator('#notice'), 'That token was refused.');
    await page.keyboard.type('a+b/c\n');
    await reads(rowOf(page, 'squares'), '2 polygons');
    expect(page.url()).not.toContain('token');
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(viewport.width);
    expect(await colourAt(page, 2, 638)).toBe('#181d24');

    while (!(await page.evaluate('document.activeElement.matches("canvas")'))) {
      await page.keyboard.press('Tab');
    }
    await eventually(async () => {
      await page.keyboard.press('Enter');
      expect(await page.locator('.inspector dd').allTextContents()).toContain('east-1');
    });
    await page.keyboard.press('Escape');
    expect(await page.locator('.inspector').count()).toBe(0);
  });
});
