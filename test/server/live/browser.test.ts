import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { chromiumPath, colourAt, launchBrowser, servePage } from '../../support/browser.js';
import { collection, point, startLiveServer, type LiveServer } from '../../support/live.js';
import { eventually, makeFolder, writeTo } from '../../support/server.js';

const [WHITE, RED] = ['#ffffff', '#ff0000'];
const viewport = { width: 200, height: 200 };

describe.skipIf(!chromiumPath)('a map that follows a source', () => {
  let browser: Browser;
  let server: LiveServer;
  let folder: string;

  beforeAll(async () => {
    folder = makeFolder({ 'file.geojson': collection([point(1, [100, 40])]) });
    const env = { TILEWRIGHT_READ_TOKEN: 'read-secret' };
    [browser, server] = await Promise.all([launchBrowser(), startLiveServer([folder], { env })]);
  });
  afterAll(() => browser.close());

  async function open(imports: string, name: string) {
    const site = await servePage(`${imports}
      window.map = new gl.Map({ container: 'map', center: [1, 1], zoom: 6, attributionControl: false, style: {
        version: 8,
        sources: { dots: { type: 'vector', url: '${server.url}/${name}?token=read-secret' } },
        layers: [
          { id: 'back', type: 'background', paint: { 'background-color': '${WHITE}' } },
          { id: 'dots', type: 'circle', source: 'dots', 'source-layer': '${name}',
            paint: { 'circle-color': '${RED}', 'circle-radius': 10 } },
        ] } });
      window.changes = [];
      map.once('load', () => follow(map, 'dots', { interval: 100, onChange: (event) => changes.push(event) }));`);
    const page = await browser.newPage({ viewport });
    onTestFinished(() => page.close().then(site.close));
    const listening = page.waitForResponse(/_\/events/, { timeout: 50_000 });
    await page.goto(site.url);
    await listening;
    const shows = (colour: string) =>
      eventually(async () => expect(await colourAt(page, 100, 100)).toBe(colour));
    return { page, shows };
  }

  const FROM_PACKAGE = `import { follow } from 'tilewright/live';`;

  test('in MapLibre shows writes without a reload, also those that were out of view', async () => {
    await server.put('/vans', collection([]));
    const served = `const { follow } = await import('${server.url}/_/live.js');`;
    const { page, shows } = await open(`import * as gl from 'maplibre-gl'; ${served}`, 'vans');
    await shows(WHITE);
    await server.post('/vans/features', point(1, [1, 1]));
    await shows(RED);

    await page.evaluate(`window.blanks = 0; window.frames_ = 0;
      map.on('render', () => { frames_++; blanks += map.queryRenderedFeatures().length === 0 })`);
    await server.post('/vans/features', point(1, [1, 1], { again: true }));
    await page.waitForFunction('frames_ > 0 && map.queryRenderedFeatures()[0]?.properties.again');
    expect(await page.evaluate('blanks')).toBe(0);

    await page.evaluate('void map.jumpTo({ center: [60, 30] })');
    await shows(WHITE);
    const { version } = (await server.delete('/vans/features/1')).body;
    await page.waitForFunction(`changes.at(-1).version === ${version}`);
    await page.evaluate('void map.jumpTo({ center: [1, 1] })');
    await page.waitForFunction('map.loaded() && map.queryRenderedFeatures().length === 0');
  });

  test('in mapbox-gl shows a written point', async () => {
    await server.put('/buses', collection([]));
    const { shows } = await open(`import gl from 'mapbox-gl'; ${FROM_PACKAGE}`, 'buses');
    await shows(WHITE);
    await server.post('/buses/features', point(1, [1, 1]));
    await shows(RED);
  });

  test('shows a reloaded file, beyond the bounds that it had', async () => {
    const { shows } = await open(`import * as gl from 'maplibre-gl'; ${FROM_PACKAGE}`, 'file');
    await shows(WHITE);
    writeTo(join(folder, 'file.geojson'), collection([point(1, [1, 1])]));
    await shows(RED);
  });
});
