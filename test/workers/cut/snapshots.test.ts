import { expect, test } from 'vitest';
import { cut, layerOf, shapesIn, snapshotOf, times } from '../../support/layers.js';

const TILE = { z: 5, x: 16, y: 10 };
const { point, line, square } = shapesIn(TILE);
const features = times(90, (id) => {
  const properties = { [`key${id % 4}`]: id % 7, shared: 'same' };
  const shapes = [
    point(id * 40, 100, properties),
    square(id * 40, 500, id / 3, properties),
    line(
      [
        [id, 0],
        [4000, id],
      ],
      properties,
    ),
  ];
  return { id, ...shapes[id % 3] };
});

test('a layer gives the same bytes however it is split into snapshots', () => {
  const whole = layerOf(features);
  const snapshots = [features.slice(0, 50), [], features.slice(50)].map(
    (some) => snapshotOf(some).snapshot,
  );
  expect(cut({ ...whole, snapshots }, TILE).bytes).toEqual(cut(whole, TILE).bytes);
});

test('a feature is gone from the version at which it was retired', () => {
  const layer = layerOf(features);
  const retiredAt = new Uint32Array(90).fill(5, 0, 30);
  const countAt = (version) =>
    cut({ ...layer, snapshots: [{ ...layer.snapshots[0], retiredAt }], version }, TILE).features
      .length;
  expect([countAt(4), countAt(5)]).toEqual([90, 60]);
});

test('a layer with no snapshot or no feature gives empty tiles', () => {
  expect(cut(layerOf([]), TILE).bytes).toHaveLength(0);
  expect(cut({ ...layerOf([]), snapshots: [] }, TILE).bytes).toHaveLength(0);
});

test('an id that is no whole number stays whatever fields says, but a property called id does not', () => {
  const layer = layerOf([
    { id: 'a', ...point(9, 9, { id: 'own', n: 1, m: 2 }) },
    { id: 'b', ...point(9, 9) },
  ]);
  expect(
    cut(layer, TILE, { fields: ['n'] }).features.map(({ id, properties }) => [id, properties]),
  ).toEqual([
    [1, { _id: 'a', n: 1 }],
    [2, { id: 'b' }],
  ]);
});
