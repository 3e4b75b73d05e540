import { expect, test } from 'vitest';
import { seededRandom } from '../../../loadtest/harness/random.js';
import { cut, layerOf, times, withSettings } from '../../support/layers.js';
import { tileAt } from '../../support/tiles.js';

const random = seededRandom(1);
const point = (coordinates, n) => ({ properties: { n }, geometry: { type: 'Point', coordinates } });
const places = [
  ...times(20_000, () => [10 + random() ** 3 * 20, 45 + random() ** 3 * 10]),
  ...times(1000, () => [2, 2]),
  ...[
    [0, 0],
    [180, 10],
    [-180, 10],
    [90, 0],
    [-70, 90],
    [-70, -90],
  ],
];
const layer = layerOf(places.map(point), { clusterMaxzoom: 14 });

const countIn = (tile) =>
  tile.features.reduce((sum, { properties }) => sum + (properties.point_count ?? 1), 0);

function countAt(z, source, selection) {
  const tiles = times(4 ** z, (i) => cut(source, { z, x: i % 2 ** z, y: i >> z }, selection));
  return tiles.reduce((sum, tile) => sum + countIn(tile), 0);
}

test('the counts add up to the number of points at every zoom', () => {
  expect(times(5, (z) => countAt(z, layer))).toEqual(times(5, () => places.length));
});

test('the counts add up under a filter, and under a tiny budget', () => {
  expect(countAt(2, layer, { filter: 'n < 7000' })).toBe(7000);
  expect(countAt(4, withSettings(layer, { maxTileSize: 200 }))).toBe(places.length);
});

test('stored sums give the same tile as a visit to every point', () => {
  const address = tileAt(15, 50, 3);
  expect(cut(layer, address).bytes).toEqual(cut(layer, address, { filter: 'n >= 0' }).bytes);
});

test('a cluster has what map styles expect, and a lone point stays itself', () => {
  expect(cut(layer, tileAt(2, 2, 10)).features.map(({ properties }) => properties)).toEqual([
    { cluster: true, point_count: 1000, point_count_abbreviated: '1k' },
  ]);
  const [lone] = cut(layer, tileAt(90, 0, 10)).features;
  expect([lone.id, lone.properties]).toEqual([21_004, { n: 21_003 }]);
});

test('past the last zoom of clusters the points are themselves', () => {
  expect(cut(layer, tileAt(2, 2, 15)).features).toHaveLength(1000);
});
