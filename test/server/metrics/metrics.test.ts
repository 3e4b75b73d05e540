import { resolve } from 'node:path';
import { expect, it } from 'vitest';
import { Histogram, histogram } from '../../../server/metrics/text.js';
import { readMetrics } from '../../support/metrics.js';
import { startServer } from '../../support/server.js';
import { fetchTile } from '../../support/tiles.js';

const cities = resolve('data/cities.geojson');

it('writes a histogram with cumulative buckets, in seconds', () => {
  const values = new Histogram();
  for (const ms of [0.5, 1, 1.5, 60_000]) values.observe(ms);
  expect(histogram('t', 'Help.', [['a="b"', values]]).split('\n')).toEqual(
    expect.arrayContaining([
      '# TYPE t histogram',
      't_bucket{a="b",le="0.00025"} 0',
      't_bucket{a="b",le="0.001"} 2',
      't_bucket{a="b",le="30"} 3',
      't_bucket{a="b",le="+Inf"} 4',
      't_sum{a="b"} 60.003',
      't_count{a="b"} 4',
    ]),
  );
});

it('counts requests, cuts, cache hits and thinned tiles', async () => {
  const server = await startServer([cities, '--workers', '2', '--max-tile-size', '10kB']);
  const cut = await fetchTile(`${server.url}/cities/0/0/0`);
  await fetchTile(`${server.url}/cities/0/0/0`);
  await server.get('/nothing/0/0/0');
  await server.get('/health');
  expect(cut.headers.get('server-timing')).toMatch(/^queue;dur=[\d.]+, cut;dur=[\d.]+$/);

  const metrics = await readMetrics(server);
  expect(metrics).toMatchObject({
    'tilewright_requests_total{route="tile",status="200"}': 2,
    'tilewright_requests_total{route="tile",status="404"}': 1,
    'tilewright_requests_total{route="/health",status="200"}': 1,
    'tilewright_request_duration_seconds_count{route="tile"}': 3,
    'tilewright_task_duration_seconds_count{pool="cut"}': 1,
    'tilewright_queue_wait_seconds_count{pool="cut"}': 1,
    'tilewright_queue_depth{pool="cut"}': 0,
    'tilewright_workers{pool="cut"}': 2,
    'tilewright_workers_busy{pool="cut"}': 0,
    tilewright_cache_hits_total: 1,
    tilewright_cache_misses_total: 1,
    tilewright_cache_tiles: 1,
    tilewright_thinned_tiles_total: 2,
  });
  expect(metrics.tilewright_event_loop_delay_seconds_count).toBeGreaterThan(0);
  expect(metrics.process_resident_memory_bytes).toBeGreaterThan(10e6);
  expect(Object.values(metrics).every(Number.isFinite)).toBe(true);
});

it('gains no series from the names and paths that clients make up', async () => {
  const server = await startServer([cities]);
  const seriesAfter = async (word) => {
    const paths = [`/${word}`, `/${word}/1/0/0`, `/cities/features/${word}`, `/a/b/c/d/${word}`];
    for (const path of [...paths, '/_/metrics']) await (await server.get(path)).text();
    return Object.keys(await readMetrics(server));
  };
  const first = await seriesAfter('alpha');
  expect(await seriesAfter('beta')).toEqual(first);
  expect(first.join()).not.toContain('alpha');
});

it('asks for the read token', async () => {
  const token = 'a-token-of-some-length';
  const server = await startServer([cities], { env: { TILEWRIGHT_READ_TOKEN: token } });
  expect((await server.get('/_/metrics')).status).toBe(401);
  const { headers } = await server.get(`/_/metrics?token=${token}`);
  expect(headers.get('content-type')).toMatch(/^text\/plain;.*version=0\.0\.4/);
});
