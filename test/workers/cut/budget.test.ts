import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { seededRandom } from '../../../loadtest/harness/random.js';
import { cut, layerOf, shapesIn, times, withSettings } from '../../support/layers.js';
import { covers, tileAt, toDegrees } from '../../support/tiles.js';

const TILE = { z: 6, x: 33, y: 21 };
const { at, ring, point, line, square } = shapesIn(TILE);
const valuesOf = (tile, key) => tile.features.map(({ properties }) => properties[key]);

describe('points', () => {
  const random = seededRandom(1);
  const crowd = times(40_000, (n) =>
    point(1000 + random() * 300, 1000 + random() * 300, { n, kind: 'crowd' }),
  );
  const lone = times(60, (n) =>
    point(2000 + (n % 10) * 200, 2000 + Math.floor(n / 10) * 300, { n: -n, kind: 'lone' }),
  );
  const layer = layerOf([...crowd, ...lone], { maxTileSize: 20_000 });

  test('a tile that fits exactly loses nothing, and one byte less costs little', () => {
    const full = cut(withSettings(layer, { maxTileSize: 0 }), TILE);
    const exact = cut(withSettings(layer, { maxTileSize: full.bytes.length }), TILE);
    expect([exact.thinned, exact.features.length]).toEqual([false, 40_060]);
    const tight = cut(withSettings(layer, { maxTileSize: full.bytes.length - 1 }), TILE);
    expect(tight.thinned).toBe(true);
    expect(tight.features.length).toBeGreaterThan(34_000);
  });

  test('the densest place is thinned first, the budget is used, and the choice never varies', () => {
    const tile = cut(layer, TILE);
    expect(tile.thinned).toBe(true);
    expect(tile.bytes.length).toBeLessThanOrEqual(20_000);
    expect(tile.bytes.length).toBeGreaterThan(16_000);
    expect(valuesOf(tile, 'kind').filter((kind) => kind === 'lone')).toHaveLength(60);
    expect(cut(layerOf([...crowd, ...lone], { maxTileSize: 20_000 }), TILE).bytes).toEqual(
      tile.bytes,
    );
  });

  test('what is left of a crowd is spread over all of it', () => {
    const places = cut(layer, TILE).features.map(({ paths }) => paths[0][0]);
    const cells = new Set(places.filter(([x]) => x < 1300).map(([x, y]) => `${x >> 5} ${y >> 5}`));
    expect(cells.size).toBeGreaterThanOrEqual(100);
  });

  test('the highest priorities survive, and so do lone points of the lowest', () => {
    const tile = cut(layerOf([...crowd, ...lone], { maxTileSize: 20_000, priority: 'n' }), TILE);
    const kept = new Set(valuesOf(tile, 'n'));
    expect(times(100, (n) => 39_999 - n).filter((n) => !kept.has(n))).toEqual([]);
    expect(valuesOf(tile, 'kind').filter((kind) => kind === 'lone')).toHaveLength(60);
  });

  test('a filter runs first, so that a rare kind shows in full and a common one leaves no gap', () => {
    const rare = cut(layer, TILE, { filter: 'n BETWEEN 100 AND 299' });
    expect([rare.thinned, rare.features.length]).toEqual([false, 200]);
    const common = cut(layer, TILE, { filter: 'n < 35000' });
    expect(common.bytes.length).toBeLessThanOrEqual(20_000);
    expect(valuesOf(common, 'kind').filter((kind) => kind === 'lone')).toHaveLength(60);
  });

  test('at maxzoom everything is there', () => {
    const tile = cut(withSettings(layer, { maxzoom: TILE.z }), TILE);
    expect([tile.thinned, tile.features.length]).toEqual([false, 40_060]);
  });

  test('one feature of very many points is thinned, not dropped', () => {
    const coordinates = crowd.map(({ geometry }) => geometry.coordinates);
    const tile = cut(
      layerOf([{ geometry: { type: 'MultiPoint', coordinates } }], { maxTileSize: 5000 }),
      TILE,
    );
    expect(tile.bytes.length).toBeLessThanOrEqual(5000);
    expect(tile.features[0].paths.length).toBeGreaterThan(1000);
  });

  test('a feature whose properties alone are over budget costs no other its place', () => {
    const heavy = layerOf([point(5, 5, { essay: 'x'.repeat(30_000) }), ...lone], {
      maxTileSize: 20_000,
    });
    const tile = cut(heavy, TILE);
    expect([tile.thinned, tile.features.length]).toEqual([true, 60]);
    expect(cut(heavy, TILE, { fields: ['n'] }).features).toHaveLength(61);
  });
});

describe('shapes', () => {
  test('are simplified harder before any is dropped', () => {
    const random = seededRandom(2);
    const lines = times(100, (n) =>
      line(
        times(400, (i) => [i * 10, 40 * n + random() * 60]),
        { n },
      ),
    );
    const tile = cut(layerOf(lines, { maxTileSize: 10_000 }), TILE);
    expect([tile.thinned, tile.features.length]).toEqual([true, 100]);
    expect(tile.bytes.length).toBeLessThanOrEqual(10_000);
  });

  test('the larger win, and scattered ones that lose are not blown up into marks', () => {
    const random = seededRandom(3);
    const ponds = times(5000, (n) =>
      square(random() * 4000, random() * 4000, n % 50 ? 8 : 40, { isLarge: n % 50 === 0 }),
    );
    const tile = cut(layerOf(ponds, { maxTileSize: 15_000 }), TILE);
    expect(valuesOf(tile, 'isLarge').filter(Boolean)).toHaveLength(100);
    const widths = tile.features.map(({ paths: [corners] }) =>
      Math.max(...corners.map(([x]) => Math.abs(x - corners[0][0]))),
    );
    expect(Math.max(...widths)).toBeLessThanOrEqual(41);
  });

  test.each([3000, 20_000, 80_000])('counties within %i bytes leave no holes', (maxTileSize) => {
    const { features } = JSON.parse(readFileSync('data/us-counties.geojson', 'utf8'));
    const address = tileAt(-100, 35, 2);
    const layer = layerOf(features);
    const full = cut(layer, address);
    const tile = cut(withSettings(layer, { maxTileSize }), address);
    expect(tile.thinned).toBe(true);
    expect(tile.bytes.length).toBeLessThanOrEqual(maxTileSize);
    const random = seededRandom(4);
    const land = times(600, () => [-118 + random() * 27, 33 + random() * 15]).filter(([lon, lat]) =>
      covers(full, lon, lat),
    );
    expect(land.length).toBeGreaterThan(500);
    expect(land.filter(([lon, lat]) => !covers(tile, lon, lat)).length).toBeLessThanOrEqual(6);
  });

  test('parcels far beyond the budget still cover their district', () => {
    const parcels = times(200 * 200, (n) =>
      square(1000 + (n % 200) * 7, 1000 + Math.floor(n / 200) * 7, 7, { n }),
    );
    const tile = cut(layerOf(parcels, { maxTileSize: 20_000 }), TILE);
    const random = seededRandom(5);
    const spots = times(300, () =>
      toDegrees(TILE, [1000 + random() * 1400, 1000 + random() * 1400]),
    );
    expect(spots.filter(([lon, lat]) => !covers(tile, lon, lat))).toEqual([]);
    expect(covers(tile, ...at([3000, 3000]))).toBe(false);
  });

  test('a polygon with more holes than fit keeps its shell and its large hole', () => {
    const holes = times(2500, (n) =>
      ring(100 + (n % 50) * 30, 100 + Math.floor(n / 50) * 30, 10, 10),
    );
    const coordinates = [ring(50, 50, 4000, 4000), ring(2500, 2500, 600, 600), ...holes];
    const tile = cut(
      layerOf([{ geometry: { type: 'Polygon', coordinates } }], { maxTileSize: 2000 }),
      TILE,
    );
    expect([covers(tile, ...at([2000, 3000])), covers(tile, ...at([2800, 2800]))]).toEqual([
      true,
      false,
    ]);
  });
});

test('any mixture fits any budget, and is blank only if it must be', () => {
  const mixture = fc.record({
    seed: fc.nat(),
    count: fc.integer({ min: 1, max: 600 }),
    maxTileSize: fc.integer({ min: 300, max: 8000 }),
  });
  fc.assert(
    fc.property(mixture, fc.boolean(), ({ seed, count, maxTileSize }, hasClusters) => {
      const random = seededRandom(seed);
      const features = times(count, (n) => {
        const [x, y, size] = [random() * 4000, random() * 4000, 2 ** (random() * 12 - 2)];
        if (n % 3 === 0) return point(x, y, { n });
        if (n % 3 === 1) return square(x, y, size, { n });
        return line(
          times(20, () => [x + random() * size, y + random() * size]),
          { n },
        );
      });
      const tile = cut(
        layerOf(features, { maxTileSize, clusterMaxzoom: hasClusters ? 14 : undefined }),
        TILE,
      );
      expect(tile.bytes.length).toBeLessThanOrEqual(maxTileSize);
      expect(tile.features.length).toBeGreaterThan(0);
    }),
    { seed: 1, numRuns: 60 },
  );
});
