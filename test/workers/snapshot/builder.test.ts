import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../../workers/common/errors.js';
import { SnapshotBuilder } from '../../../workers/snapshot/builder.js';
import { geometryOf } from '../../../workers/snapshot/geometry.js';
import { VERTEX } from '../../../workers/snapshot/layout.js';
import { openSnapshot } from '../../../workers/snapshot/view.js';
import { snapshotOf, times } from '../../support/layers.js';

const viewOf = (features, settings) => openSnapshot(snapshotOf(features, settings).snapshot);
const geometry = { type: 'Point', coordinates: [1, 2] };

const degrees = (limit) => fc.integer({ min: -limit * 1e7, max: limit * 1e7 }).map((n) => n / 1e7);
const position = fc.tuple(degrees(180), degrees(85));
const path = (minLength) =>
  fc.uniqueArray(position, { minLength, maxLength: 40, selector: String });
const rings = fc.array(
  path(3).map((ring) => [...ring, ring[0]]),
  { minLength: 1, maxLength: 3 },
);
const anyGeometry = fc.oneof(
  ...Object.entries({ Point: position, LineString: path(2), Polygon: rings }).flatMap(
    ([type, coordinates]) => [
      fc.record({ type: fc.constant(type), coordinates }),
      fc.record({
        type: fc.constant(`Multi${type}`),
        coordinates: fc.array(coordinates, { minLength: 1, maxLength: 3 }),
      }),
    ],
  ),
);
const anyValue = fc.oneof(
  fc.string({ unit: 'grapheme' }),
  fc.double(),
  fc.maxSafeInteger(),
  fc.boolean(),
  fc.array(fc.nat()),
);
const anyFeatures = fc.uniqueArray(
  fc.record({
    id: fc.oneof(fc.maxSafeInteger(), fc.string()),
    properties: fc.dictionary(
      fc.constantFrom('id', '_id', 'name', 'constructor', '__proto__', ''),
      anyValue,
    ),
    geometry: anyGeometry,
  }),
  { selector: ({ id }) => id },
);

test('features with seven decimals read back as they came, and are found by id', () => {
  fc.assert(
    fc.property(anyFeatures, (features) => {
      const view = viewOf(features);
      features.forEach(({ id, properties, geometry }, i) => {
        expect(view.findById(id)).toBe(i);
        expect(new Map(Object.entries(view.propertiesOf(i)))).toEqual(
          new Map(Object.entries(properties)),
        );
        expect(geometryOf(view, i)).toEqual(geometry);
      });
      expect(view.findById('no such id, for certain')).toBe(-1);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('copying every feature of a snapshot gives the same snapshot', () => {
  fc.assert(
    fc.property(anyFeatures, (features) => {
      const settings = { priority: 'name' };
      const { snapshot } = snapshotOf(features, settings);
      const builder = new SnapshotBuilder(settings);
      features.forEach((_, i) => builder.copy(openSnapshot(snapshot), i));
      expect(
        Buffer.from(builder.finish().snapshot.buffer).equals(Buffer.from(snapshot.buffer)),
      ).toBe(true);
    }),
    { seed: 2, numRuns: 50 },
  );
});

test('a property that is not published leaves no trace in the buffer', () => {
  const { snapshot, summary } = snapshotOf(
    [{ properties: { open: 1, secret: 'hush' }, geometry }],
    { fields: ['open'] },
  );
  expect(summary.fields).toEqual([{ name: 'open', type: 'Number' }]);
  expect(Buffer.from(snapshot.buffer).toString('latin1')).not.toMatch(/secret|hush/);
});

test('features with no geometry or an empty one are not kept', () => {
  const builder = new SnapshotBuilder();
  const empties = [
    null,
    { type: 'Point', coordinates: [] },
    { type: 'Polygon', coordinates: [[]] },
    { type: 'GeometryCollection', geometries: [] },
  ];
  expect(empties.map((empty) => builder.add({ geometry: empty }))).toEqual([
    false,
    false,
    false,
    false,
  ]);
  expect(builder.finish().summary).toMatchObject({ featureCount: 0, bounds: null });
});

test.each([
  [{ type: 'Circle', coordinates: [1, 2] }, /type "Circle"/],
  [
    { type: 'Point', coordinates: ['1', '2'] },
    /\["1","2"\] where its type needs a position of two/,
  ],
  [{ type: 'Polygon', coordinates: [[1, 2]] }, /needs a position/],
  [{ type: 'LineString' }, /nothing where its type needs a list/],
  [{ type: 'Point', coordinates: [35, 139] }, /swapped/],
  [{ type: 'Point', coordinates: [448_250, 5_411_950] }, /--crs/],
])('the geometry %j is refused with its fault', (bad, message) => {
  const add = () => new SnapshotBuilder().add({ geometry: bad });
  expect(add).toThrow(UserError);
  expect(add).toThrow(message);
});

test.each([
  ['spiral', (i) => [(i / 1e4) * Math.cos(i), (i / 1e4) * Math.sin(i)]],
  ['zigzag', (i) => [i / 1e3, i % 2]],
  ['straight run', (i) => [i / 1e3, 0]],
])('the tree of a %s stays shallow', (_, positionAt) => {
  const { vertices } = viewOf([
    { geometry: { type: 'LineString', coordinates: times(50_000, positionAt) } },
  ]).sections;
  function depth(node, size) {
    if (size === 0) return 0;
    const left = vertices[node * VERTEX.stride + VERTEX.leftSize];
    return 1 + Math.max(depth(node + 1, left), depth(node + 1 + left, size - 1 - left));
  }
  expect(depth(2, 49_998)).toBeLessThan(200);
});
