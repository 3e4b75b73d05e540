import { once, setMaxListeners } from 'node:events';
import { get } from 'node:http';
import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { beforeAll, expect, it } from 'vitest';
import { readMetrics } from '../../support/metrics.js';
import { eventually, makeFolder, startServer } from '../../support/server.js';
import { fetchTile } from '../../support/tiles.js';

const DEPTH = 'tilewright_queue_depth{pool="cut"}';
const DEATHS = 'tilewright_worker_deaths_total{pool="cut"}';
let inputs;

beforeAll(() => {
  const features = Array.from({ length: 20_000 }, (_, i) => ({
    type: 'Feature',
    properties: { name: `place ${i}` },
    geometry: { type: 'Point', coordinates: [((i * 0.618) % 340) - 170, ((i * 0.377) % 140) - 70] },
  }));
  const folder = makeFolder({ 'dense.geojson': { type: 'FeatureCollection', features } });
  inputs = [folder, resolve('data/countries.geojson')];
});

const start = (...args) => startServer([...inputs, '--workers', '1', ...args]);

/** Asks for slow tiles, no two alike. Each ends in its whole response, or in undefined. */
function flood(server, count, signal?) {
  const options = { signal, headers: { 'Accept-Encoding': 'br' } };
  return Array.from({ length: count }, async (_, i) => {
    const url = `${server.url}/dense/0/0/0?filter=${encodeURIComponent(`name <> '${i}'`)}`;
    try {
      const request = get(url, options).on('error', () => {});
      const [response] = await once(request, 'response');
      await buffer(response);
      return { status: response.statusCode, headers: response.headers };
    } catch {
      return undefined;
    }
  });
}

const arrivalOf = (server, count) =>
  eventually(async () =>
    expect((await readMetrics(server)).tilewright_cache_misses_total).toBeGreaterThanOrEqual(count),
  );

it('answers everything else during a flood, and drops it when its clients leave', async () => {
  const server = await start();
  await fetchTile(`${server.url}/dense/9/256/256`);
  const clients = new AbortController();
  setMaxListeners(0, clients.signal);
  const answers = flood(server, 300, clients.signal);
  await arrivalOf(server, 301);

  for (const path of ['/health', '/dense', '/dense/9/256/256', '/countries/1/1/0']) {
    expect((await server.get(path)).ok, path).toBe(true);
  }
  expect((await readMetrics(server))[DEPTH]).toBeGreaterThan(50);

  clients.abort();
  await Promise.all(answers);
  await eventually(async () => expect((await readMetrics(server))[DEPTH]).toBe(0));
  const metrics = await readMetrics(server);
  expect(metrics['tilewright_abandoned_total{pool="cut"}']).toBeGreaterThan(25);
  expect(metrics['tilewright_requests_total{route="tile",status="499"}']).toBeGreaterThan(25);
  expect(metrics[DEATHS]).toBe(0);
  expect((await fetchTile(`${server.url}/countries/0/0/0`)).status).toBe(200);
});

it.each([
  ['--max-queue', '3'],
  ['--max-wait', '50ms'],
])('answers 503 with Retry-After past %s, and serves the rest', async (...limit) => {
  const server = await start(...limit);
  const answers = await Promise.all(flood(server, 60));
  expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200, 503]));
  const refused = answers.filter(({ status }) => status === 503);
  expect(refused.every(({ headers }) => Number(headers['retry-after']) > 0)).toBe(true);
  expect((await readMetrics(server))['tilewright_shed_total{pool="cut"}']).toBe(refused.length);
});

it('gives up a cut at its deadline, and keeps the worker', async () => {
  const server = await start('--cut-timeout', '1ms');
  const response = await server.get('/dense/0/0/0');
  expect(response.status).toBe(503);
  expect((await response.json()).detail).toMatch(/took longer/);
  await eventually(async () => expect((await server.get('/dense/12/0/0')).status).toBe(204));
  expect((await readMetrics(server))[DEATHS]).toBe(0);
});

it('on SIGTERM under load stops being ready, finishes every request and exits 0', async () => {
  const server = await start();
  const answers = flood(server, 60);
  await arrivalOf(server, 60);
  const exited = server.stop();
  await eventually(async () => expect((await server.get('/_/ready')).status).toBe(503));
  expect((await Promise.all(answers)).map((answer) => answer?.status)).toEqual(Array(60).fill(200));
  expect((await exited).code).toBe(0);
});

it('names the file that a loader has not the memory for', async () => {
  const coordinates = Array.from({ length: 1_500_000 }, (_, i) => [i % 90, i % 7]);
  const folder = makeFolder({ 'huge.geojson': { type: 'LineString', coordinates } });
  const env = { NODE_OPTIONS: '--max-old-space-size=48' };
  const server = await startServer([folder, inputs[1]], { env });
  expect((await server.json('/catalog')).tiles.huge.error).toMatch(/out of memory/);
  expect((await fetchTile(`${server.url}/countries/0/0/0`)).status).toBe(200);
});
