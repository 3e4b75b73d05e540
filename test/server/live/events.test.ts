import { once } from 'node:events';
import { get } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import express from 'express';
import { pino } from 'pino';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { eventsRoute } from '../../../server/http/events-route.js';
import { Catalog } from '../../../server/sources/catalog.js';
import {
  collection,
  listenTo,
  point,
  startLiveServer,
  type LiveServer,
} from '../../support/live.js';
import { freePort, nginx, runNginx } from '../../support/nginx.js';
import { eventually, makeFolder, writeTo } from '../../support/server.js';
import { fetchTileAt } from '../../support/tiles.js';

const around = (x: number, y: number) => [x, y, x, y].map((degrees) => expect.closeTo(degrees, 4));
let server: LiveServer;
let folder: string;

beforeAll(async () => {
  folder = makeFolder({ 'file.geojson': collection([point(1, [1, 1])]) });
  server = await startLiveServer([folder]);
});

async function listen(query: string, headers?: Record<string, string>, url = server.url) {
  const stream = await listenTo(`${url}/_/events?${query}`, headers);
  onTestFinished(stream.close);
  await eventually(() => expect(stream.lastId).not.toBe(''));
  return stream;
}

/** Resolves once the event of its creation has gone out. */
async function newLayer(name: string, features: object[] = []) {
  const stream = await listen(`sources=${name}`);
  await server.put(`/${name}`, collection(features));
  await eventually(() => expect(stream.events).toEqual([{ source: name, version: 1 }]));
  stream.events.length = 0;
  return stream;
}

test('a move names its old and new place, and leaves every other tile cached', async () => {
  const stream = await newLayer('moves', [point(1, [10, 10]), point(2, [10.8, 10])]);
  const tileAt = (x: number, y: number) => fetchTileAt(`${server.url}/moves`, x, y, 10);
  const misses = async () =>
    /^tilewright_cache_misses_total (\d+)/m.exec(await (await server.get('/_/metrics')).text())![1];
  const [, , neighbour] = await Promise.all([tileAt(10, 10), tileAt(20, 20), tileAt(10.8, 10)]);

  await server.post('/moves/features', point(1, [20, 20]));
  expect((await tileAt(10, 10)).features).toEqual([]);
  expect((await tileAt(20, 20)).features).toMatchObject([{ id: 1 }]);
  const before = await misses();
  expect((await tileAt(10.8, 10)).headers.get('etag')).toBe(neighbour.headers.get('etag'));
  expect(await misses()).toBe(before);
  await eventually(() =>
    expect(stream.events).toEqual([
      { source: 'moves', version: 2, boxes: [around(10, 10), around(20, 20)] },
    ]),
  );

  await server.delete('/moves');
  await eventually(() =>
    expect(stream.events[1]).toMatchObject({ source: 'moves', removed: true }),
  );
});

test('many writes come as few events, whose few boxes cover them all', async () => {
  const stream = await newLayer('many');
  const places = Array.from({ length: 100 }, (_, i) => [i - 50, (i * 7) % 60]);
  await Promise.all(places.map((place, id) => server.post('/many/features', point(id, place))));
  await eventually(() => expect(stream.events.at(-1)?.version).toBe(101));
  expect(stream.events.length).toBeLessThan(50);
  expect(Math.max(...stream.events.map(({ boxes }) => boxes!.length))).toBeLessThanOrEqual(32);
  const boxes = stream.events.flatMap((event) => event.boxes!);
  expect(
    places.filter(([x, y]) => !boxes.some(([w, s, e, n]) => w <= x && x <= e && s <= y && y <= n)),
  ).toEqual([]);
});

test('a client hears only of its area, and can resume where it left', async () => {
  const all = await newLayer('area');
  const pacific = await listen('sources=area&bbox=170,-10,-170,10');
  const { lastId } = all;
  for (const [index, longitude] of [0, -175].entries()) {
    await server.post('/area/features', point(index, [longitude, 0]));
    await eventually(() => expect(all.events).toHaveLength(index + 1));
  }
  await eventually(() => expect(pacific.events).toEqual([all.events[1]]));

  expect((await listen('sources=area', { 'Last-Event-ID': lastId })).events).toEqual(all.events);
  expect((await listen(`sources=area&last_event_id=${all.lastId}`)).events).toEqual([]);
  const stranger = await listen('sources=area', { 'Last-Event-ID': 'another-1' });
  expect(stranger.events).toEqual([{ source: 'area', version: 3 }]);
  expect((await server.get('/_/events?bbox=1,2')).status).toBe(400);
});

test('a reloaded file is announced as changed everywhere', async () => {
  const stream = await listen('sources=file');
  writeTo(join(folder, 'file.geojson'), collection([point(1, [2, 2]), point(2, [3, 3])]));
  await eventually(() => expect(stream.events.at(-1)).toEqual({ source: 'file', version: 2 }));
});

test.skipIf(!nginx)('events pass unbuffered through nginx with its default settings', async () => {
  const port = await freePort();
  const site = `server { listen 127.0.0.1:${port}; gzip on; gzip_types *; location /maps/ { proxy_pass ${server.url}/; } }`;
  const proxy = runNginx(site, makeFolder());
  onTestFinished(() => void proxy.kill());
  const url = `http://127.0.0.1:${port}/maps`;
  await eventually(() => fetch(`${url}/health`));
  const stream = await listen('sources=proxied', {}, url);
  await server.put('/proxied', collection([]));
  await eventually(() => expect(stream.events).toEqual([{ source: 'proxied', version: 1 }]));
});

test('a quiet stream has heartbeats, and a client that does not read is dropped', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const catalog = new Catalog(new Set(), pino({ level: 'silent' }));
  const app = express();
  let closed = 0;
  app.use((_req, res, next) => (res.on('close', () => closed++), next()));
  eventsRoute(app.router, { catalog, closing: new AbortController().signal });
  const listener = app.listen(0, '127.0.0.1');
  onTestFinished(() => void listener.close().closeAllConnections());
  await once(listener, 'listening');
  const url = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;

  const quiet = await listen('sources=none', {}, url);
  vi.advanceTimersByTime(15_000);
  await eventually(() => expect(quiet.text.match(/^: heartbeat$/gm)!.length).toBeGreaterThan(1));

  const [stalled] = await once(get(`${url}/_/events`), 'response');
  stalled.on('error', () => {});
  const source = { name: 'x'.repeat(2 ** 21) };
  catalog.add(source);
  await eventually(() => {
    catalog.announce(source, { version: 1 });
    expect(closed).toBe(1);
  });
  expect(quiet.ended).toBe(false);
});

test('streams end at shutdown', async () => {
  const stream = await listen('');
  expect((await server.stop()).code).toBe(0);
  await eventually(() => expect(stream.ended).toBe(true));
});
