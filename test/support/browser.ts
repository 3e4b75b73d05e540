import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { chromium, type Page } from 'playwright-core';
import { findProgram } from './programs.js';

/** For `describe.skipIf(!chromiumPath)`. */
export const chromiumPath = findProgram('chromium', 'apt-get install chromium');

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const PAGE = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<link rel="stylesheet" href="page.css">
<body style="margin: 0"><div id="map" style="height: 100vh"></div>
<script type="module" src="page.js"></script>`;

/** Headless, with WebGL drawn in software, and making no requests of its own. */
export function launchBrowser() {
  return chromium.launch({
    executablePath: chromiumPath,
    args: [
      '--enable-unsafe-swiftshader',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-quic',
      '--disable-sync',
      '--no-first-run',
    ],
  });
}

/**
 * Serves, on a loopback origin of its own, a page that `<div id="map">` fills and that runs
 * `script`: a module that may import packages and their style sheets.
 */
export async function servePage(script: string, resolveDir = ROOT) {
  const { outputFiles } = await build({
    stdin: { contents: script, resolveDir },
    outfile: 'page.js',
    bundle: true,
    format: 'esm',
    loader: { '.png': 'dataurl' },
    write: false,
  });
  const worker = await readFile(`${ROOT}node_modules/maplibre-gl/dist/maplibre-gl-worker.mjs`);
  const files = new Map<string, [type: string, body: string | Uint8Array]>([
    ['/', ['text/html', PAGE]],
    ['/page.js', ['text/javascript', outputFiles[0].contents]],
    ['/page.css', ['text/css', outputFiles[1]?.contents ?? '']],
    ['/maplibre-gl-worker.mjs', ['text/javascript', worker]],
  ]);
  const server = createServer((request, response) => {
    const file = files.get(request.url!.split('?')[0]);
    response.writeHead(file ? 200 : 404, { 'Content-Type': file?.[0] ?? 'text/plain' });
    response.end(file?.[1]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

/** The colour on screen, as `#rrggbb`. Wait for it with `expect.poll`. */
export async function colourAt(page: Page, x: number, y: number) {
  const picture = await page.screenshot({ clip: { x, y, width: 1, height: 1 }, scale: 'css' });
  const rgb = await page.evaluate(async (bytes) => {
    const context = new OffscreenCanvas(1, 1).getContext('2d')!;
    context.drawImage(await createImageBitmap(new Blob([new Uint8Array(bytes)])), 0, 0);
    return [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
  }, Array.from(picture));
  return `#${Buffer.from(rgb).toString('hex')}`;
}
