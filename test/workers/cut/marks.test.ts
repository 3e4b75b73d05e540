import { expect, test } from 'vitest';
import { cut, layerOf, shapesIn, times, withSettings } from '../../support/layers.js';
import { covers, featuresAt, featuresNear, tileAt } from '../../support/tiles.js';

const TILE = { z: 10, x: 530, y: 340 };
const { at, ring, line, square } = shapesIn(TILE);
/** 150 by 150 buildings, 16 to a pixel. */
const city = times(22_500, (n) =>
  square(800.5 + (n % 150) * 2, 800.5 + Math.floor(n / 150) * 2, 1, { n }),
);

test('a city of buildings is visible at every zoom', () => {
  const layer = layerOf(city);
  const [lon, lat] = at([951, 951]);
  for (let z = 0; z <= TILE.z; z++) {
    const tile = cut(layer, tileAt(lon, lat, z));
    expect([z, covers(tile, lon, lat), tile.thinned]).toEqual([z, true, false]);
  }
});

test('there is one mark to a pixel, with the properties of the largest shape in it', () => {
  const tile = cut(layerOf([...city, square(803, 803, 2.5, { n: 'hall' })]), TILE);
  expect(tile.features).toHaveLength(38 * 38);
  expect(featuresAt(tile, ...at([801, 801])).map(({ properties }) => properties)).toEqual([
    { n: 'hall' },
  ]);
});

test('over budget the marks grow, and still fill the area', () => {
  const tile = cut(layerOf(city, { maxTileSize: 3000 }), TILE);
  expect(tile.thinned).toBe(true);
  expect(tile.bytes.length).toBeLessThanOrEqual(3000);
  const spots = times(100, (n) => at([805 + (n % 10) * 31, 805 + Math.floor(n / 10) * 31]));
  expect(spots.filter((spot) => !covers(tile, ...spot))).toEqual([]);
});

test('a shape that is filtered out gives its pixel to one that is not', () => {
  const tile = cut(layerOf(city), tileAt(...at([951, 951]), 2), { filter: 'n = 12345' });
  expect(tile.features.map(({ properties }) => properties)).toEqual([{ n: 12_345 }]);
});

test('the marks of one feature share its properties, and stay valid where they touch', () => {
  const coordinates = city.map(({ geometry }) => geometry.coordinates);
  const tile = cut(layerOf([{ geometry: { type: 'MultiPolygon', coordinates } }]), TILE);
  expect(tile.features.map(({ polygons }) => polygons.length)).toEqual([19, 19]);
  expect([covers(tile, ...at([900, 900])), covers(tile, ...at([900, 908]))]).toEqual([true, true]);
});

test('a short line leaves a line, even in a pixel that a polygon marks', () => {
  const tile = cut(
    layerOf([
      square(99, 99, 2),
      line(
        [
          [99, 99],
          [100, 100],
        ],
        { name: 'path' },
      ),
    ]),
    TILE,
  );
  expect(
    featuresNear(tile, ...at([100, 100])).map(({ type, properties }) => [type, properties.name]),
  ).toEqual([['line', 'path']]);
  expect(covers(tile, ...at([100, 100]))).toBe(true);
});

test('at maxzoom every shape is there, however small', () => {
  const specks = times(50, (n) => square(100 + n / 10, 100, 0.05, { n }));
  expect(cut(withSettings(layerOf(specks), { maxzoom: TILE.z }), TILE).features).toHaveLength(50);
});

test('a long shape that rounding flattens is not lost', () => {
  const sliver = { geometry: { type: 'Polygon', coordinates: [ring(100, 100.1, 500, 0.2)] } };
  expect(cut(layerOf([sliver]), TILE).features).toHaveLength(1);
});
