import { expect, test } from 'vitest';
import { seededRandom } from '../../../loadtest/harness/random.js';
import { cut, layerOf, shapesIn, times } from '../../support/layers.js';
import { covers } from '../../support/tiles.js';

const TILE = { z: 6, x: 33, y: 21 };
const { at, ring, point, line, square } = shapesIn(TILE);
const shape = (type, coordinates, properties = {}) => ({
  properties,
  geometry: { type, coordinates },
});
const scattered = (count, make) => {
  const random = seededRandom(1);
  return times(count, (n) => make(random() * 4000, random() * 4000, n));
};
const points = scattered(3000, (x, y, n) => point(x, y, { n }));

test('a few specks among too many points keep marks of one pixel', () => {
  const specks = times(4, (n) => square(500 + n * 900, 500, 1, { isSpeck: true }));
  const tile = cut(layerOf([...points, ...specks], { maxTileSize: 20_000 }), TILE);
  const marks = tile.features.filter(({ properties }) => properties.isSpeck);
  expect(marks.map(({ paths: [corners] }) => corners[1][0] - corners[0][0])).toEqual([8, 8, 8, 8]);
});

test('long strips that tile an area leave no holes', () => {
  const strips = times(4000, (n) =>
    shape('Polygon', [ring((n % 4) * 1000, (n >> 2) * 4, 1000, 4)], { n }),
  );
  const tile = cut(layerOf(strips, { maxTileSize: 20_000 }), TILE);
  expect(tile.thinned).toBe(true);
  expect(scattered(200, (x, y) => at([x, y])).filter((spot) => !covers(tile, ...spot))).toEqual([]);
});

test('specks of a wide tolerance reach the edge of the tile', () => {
  const column = times(20, (n) => square(-30, 1000 + n * 40, 40, { n }));
  expect(covers(cut(layerOf(column, { tolerance: 50 }), TILE), ...at([4, 1400]))).toBe(true);
});

test('a polygon with too many holes costs no other shape its place', () => {
  const holes = times(400, (n) =>
    ring(100 + (n % 20) * 190, 100 + Math.floor(n / 20) * 190, 100, 100),
  );
  const others = times(30, (n) => square(n * 130, 5, 20, { n }));
  const features = [shape('Polygon', [ring(50, 50, 4000, 4000), ...holes]), ...others];
  expect(cut(layerOf(features, { maxTileSize: 3000 }), TILE).features).toHaveLength(31);
});

test('a feature whose keys alone are over budget costs no other its place', () => {
  const wide = Object.fromEntries(times(100, (n) => [`a_long_key_name_${n}`, n]));
  const features = [square(50, 50, 400, wide), ...times(10, (n) => square(1000 + n * 130, 5, 20))];
  expect(cut(layerOf(features, { maxTileSize: 1500 }), TILE).features).toHaveLength(10);
});

test('long lines that pass the tile by take no place in it', () => {
  const passing = scattered(3000, (x, y) =>
    line([
      [-3000 - x, 2000],
      [-3000, -3000],
      [2000, -3000 - y],
    ]),
  );
  const within = scattered(3000, (x, y) =>
    line([
      [x / 100, y / 100],
      [x / 100 + 20, y / 100],
    ]),
  );
  const tile = cut(layerOf([...passing, ...within], { maxTileSize: 2000 }), TILE);
  expect(tile.bytes.length).toBeGreaterThan(1600);
});

test('clusters stay as they are when it is the shapes that do not fit', () => {
  const features = [...points, ...scattered(9000, (x, y, n) => square(x, y, 9, { n }))];
  const clusters = (maxTileSize) =>
    cut(layerOf(features, { maxTileSize, clusterMaxzoom: 14 }), TILE).features.filter(
      ({ type }) => type === 'point',
    );
  expect(clusters(40_000)).toEqual(clusters(0));
});

test.each([undefined, 14])(
  'a filtered tile is the same before and after the filter is indexed (clusters to %s)',
  (clusterMaxzoom) => {
    const rare = scattered(1500, (x, y, n) =>
      point(x, y, { k: 1, text: 'x'.repeat((y / 4000) ** 4 * 300) + n }),
    );
    const far = scattered(60_000, (x, y) => point(90_000 + x, y, { k: 2 }));
    const layer = layerOf([...rare, ...far], { maxTileSize: 30_000, clusterMaxzoom });
    const before = cut(layer, TILE, { filter: 'k = 1' });
    cut(layer, { z: 0, x: 0, y: 0 }, { filter: 'k = 1' });
    expect(cut(layer, TILE, { filter: 'k = 1' }).bytes).toEqual(before.bytes);
  },
);

test('at maxzoom every tiny part is there, even on the edge of the tile', () => {
  const rings = times(50, (n) => ring(n * 50, 100.1, 0.2, 0.2));
  const features = [
    shape(
      'MultiPolygon',
      rings.map((shell) => [shell]),
    ),
    shape(
      'MultiLineString',
      rings.map((corners) => corners.slice(0, 2)),
    ),
    line([
      [0, 100],
      [0, 100.1],
    ]),
  ];
  const tile = cut(layerOf(features, { maxzoom: TILE.z }), TILE);
  expect(tile.features.map(({ paths }) => paths.length)).toEqual([50, 50, 1]);
});
