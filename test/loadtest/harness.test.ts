import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { expectSuccess, sendLoad } from '../../loadtest/harness/http-load.js';
import { Report } from '../../loadtest/harness/report.js';
import { geometricMean, percentile } from '../../loadtest/harness/statistics.js';
import { distinctTiles, tilePath } from '../../loadtest/harness/tile-lists.js';

describe('the benchmark harness', () => {
  it('requests each path once and counts bodies and failures', async () => {
    const seen = [];
    const server = createServer((request, response) => {
      seen.push(request.url);
      const [, status, size] = request.url.split('/').map(Number);
      response.statusCode = status;
      response.setHeader('padding', 'x'.repeat(3000)).end(Buffer.alloc(size));
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');

    const paths = ['/200/1', '/200/3000000', '/204/0', '/503/20', '/200/0'];
    const url = `http://127.0.0.1:${server.address().port}`;
    const result = await sendLoad({ url, paths, connections: 2 });
    expect(seen.toSorted()).toEqual(paths.toSorted());
    expect(result.statuses).toEqual({ 200: 3, 204: 1, 503: 1 });
    expect(result.bodyBytes).toBe(3_000_021);
    expect(() => expectSuccess(result)).toThrow('503');
  });

  it('lists the same distinct tiles each time, and no more than exist', () => {
    const places = [-179.9, 0.1, 60, 179.9].map((longitude) => [longitude, longitude / 3]);
    const tiles = distinctTiles(places, [0, 14], 100);
    expect(new Set(tiles.map((tile) => tilePath('', tile))).size).toBe(100);
    expect(distinctTiles(places, [0, 14], 100)).toEqual(tiles);
    expect(distinctTiles(places, [0, 1], 100)).toHaveLength(5);
  });

  it('computes percentiles and geometric means', () => {
    const descending = Array.from({ length: 200 }, (_, index) => 200 - index);
    expect([50, 99, 100].map((percent) => percentile(descending, percent))).toEqual([
      100, 198, 200,
    ]);
    expect(geometricMean([2, 8])).toBeCloseTo(4);
  });

  it.each([
    [{ value: 2, atLeast: 2 }, true],
    [{ value: 1.999, atLeast: 2 }, false],
    [{ value: 1, atMost: 0 }, false],
    [{ value: NaN, atMost: 100 }, false],
  ])('judges the target %o as %s', (target, met) => {
    const log = vi.spyOn(console, 'log').mockImplementation(() => {});
    onTestFinished(() => log.mockRestore());
    const report = new Report();
    report.target({ measure: 'speed', ...target });
    expect(report.printTargets()).toBe(met);
  });
});
