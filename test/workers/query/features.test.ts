import fc from 'fast-check';
import type { Geometry } from 'geojson';
import { describe, expect, it } from 'vitest';
import { parseFilter } from '../../../workers/common/filter/parse.js';
import { DEFAULT_TILE_SETTINGS, type Layer } from '../../../workers/common/layer.js';
import type { Bounds } from '../../../workers/common/mercator.js';
import type { FeatureQuery, PackedJson } from '../../../workers/common/query.js';
import { packFeature, packFeatures } from '../../../workers/query/answers.js';
import { findFeature, findFeatures, findIds } from '../../../workers/query/features.js';
import { simplifyGeometry } from '../../../workers/query/simplify.js';
import { computeStats } from '../../../workers/query/stats.js';
import { type InputFeature, SnapshotBuilder } from '../../../workers/snapshot/builder.js';
import { featuresInBounds } from '../../../workers/query/in-bounds.js';
import { openSnapshot } from '../../../workers/snapshot/view.js';
import { snapshotOf } from '../../support/layers.js';

const context = { deadline: Infinity, transfer() {} };
const encoding = 'identity';
const read = (packed?: PackedJson) => packed && JSON.parse(Buffer.from(packed.body).toString());
const point = (x = 0, y = 0): Geometry => ({ type: 'Point', coordinates: [x, y] });
const ring = (west: number, south: number, east: number, north: number) => [
  [west, south],
  [east, south],
  [east, north],
  [west, north],
  [west, south],
];

function build(features: InputFeature[]) {
  const builder = new SnapshotBuilder();
  features.forEach((feature) => builder.add({ geometry: point(), ...feature }));
  return builder.finish();
}

function layerOf(...batches: InputFeature[][]): Layer {
  const snapshots = batches.map((features) => build(features).snapshot);
  return { name: 'a', settings: DEFAULT_TILE_SETTINGS, snapshots, version: 0 };
}

const idsOf = (layer: Layer, query: Partial<FeatureQuery>) =>
  findIds({ layer, query: { limit: 1000, offset: 0, ...query } }).ids;

describe('bbox', () => {
  const shapes: Record<string, Geometry> = {
    dot: point(5.1234567, 5.1234567),
    diagonal: {
      type: 'LineString',
      coordinates: [
        [20, 0],
        [30, 10],
      ],
    },
    frame: { type: 'Polygon', coordinates: [ring(40, 0, 50, 10), ring(42, 2, 48, 8)] },
    island: {
      type: 'MultiPolygon',
      coordinates: [[ring(60, 0, 70, 10), ring(62, 2, 68, 8)], [ring(64, 4, 66, 6)]],
    },
    triangle: {
      type: 'Polygon',
      coordinates: [
        [
          [80, 0],
          [90, 0],
          [90, 10],
          [80, 0],
        ],
      ],
    },
    east: point(180, 0),
    west: point(-179, 0),
  };
  const layer = layerOf(Object.entries(shapes).map(([id, geometry]) => ({ id, geometry })));

  it.each<[string, Bounds, string[]]>([
    ['a point on its edge', [5.1234567, 5.1234567, 5.1234567, 5.1234567], ['dot']],
    ['no point just outside', [5.1234568, 0, 6, 6], []],
    ['a line that crosses with no vertex inside', [24, 4, 26, 6], ['diagonal']],
    ['no line that only its box meets', [20, 8, 22, 10], []],
    ['a polygon all around it', [40.5, 4, 41, 5], ['frame']],
    ['nothing inside a hole', [44, 4, 46, 6], []],
    ['the edge of a hole', [41.5, 4, 46, 6], ['frame']],
    ['an island in a hole', [64.5, 4.5, 65, 5], ['island']],
    ['nothing between an island and the shore', [62.5, 4, 63, 5], []],
    ['the closing edge of a ring', [84, 4, 86, 6], ['triangle']],
    ['no polygon that only its box meets', [80, 8, 82, 10], []],
    ['both sides of 180°', [170, -1, -170, 1], ['east', 'west']],
    ['everything, once and in order', [-180, -90, 180, 90], Object.keys(shapes)],
  ])('matches %s', (_, bbox, ids) => expect(idsOf(layer, { bbox })).toEqual(ids));

  it('agrees with the distance to the centre for discs of many vertices', () => {
    const disc = Array.from({ length: 2000 }, (_, step) => (step * Math.PI) / 1000).map((angle) => [
      Math.cos(angle),
      Math.sin(angle),
    ]);
    const layer = layerOf([{ id: 1, geometry: { type: 'Polygon', coordinates: [disc] } }]);
    const place = fc.integer({ min: -150, max: 150 }).map((value) => value / 100);
    const size = fc.integer({ min: 0, max: 60 }).map((value) => value / 100);
    const property = fc.property(place, place, size, size, (x, y, width, height) => {
      const gap = Math.hypot(Math.max(x, 0, -x - width), Math.max(y, 0, -y - height));
      fc.pre(Math.abs(gap - 1) > 1e-4);
      expect(idsOf(layer, { bbox: [x, y, x + width, y + height] })).toEqual(gap < 1 ? [1] : []);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

describe('a layer of several snapshots', () => {
  const batch = (ids: number[]) => ids.map((id) => ({ id, properties: { odd: id % 2, size: id } }));
  const layer = { ...layerOf(batch([1, 2, 3, 4]), batch([5, 2, 6])), version: 7 };
  layer.snapshots[0].retiredAt = Uint32Array.of(0, 7, 8, 0);

  it('is paged without the features that were retired by its version', () => {
    const pages = [0, 2, 4, 6].map((offset) => idsOf(layer, { offset, limit: 2 }));
    expect(pages).toEqual([[1, 3], [4, 5], [2, 6], []]);
    const query = { filter: parseFilter('odd = 0'), offset: 1, limit: 1, fields: ['size'] };
    expect(read(findFeatures({ layer, query, encoding }, context))).toEqual({
      type: 'FeatureCollection',
      numberMatched: 3,
      numberReturned: 1,
      features: [{ type: 'Feature', id: 2, properties: { size: 2 }, geometry: point() }],
    });
  });

  it('counts a value once, whichever snapshots hold it', () => {
    const { summary } = build(batch([1]));
    const stats = read(computeStats({ layer, summary, selection: {}, encoding }, context));
    expect(stats.featureCount).toBe(6);
    expect(stats.fields).toMatchObject([
      { name: 'odd', count: 6, distinct: 2, categories: [{ count: 3 }, { count: 3 }] },
      { name: 'size', min: 1, max: 6, mean: 3.5, quantiles: [1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6] },
    ]);
  });
});

describe('a feature by id', () => {
  const find = (layer: Layer, id: string) =>
    read(findFeature({ layer, id, form: {}, encoding }, context))?.id;

  it('is found by a number or by text, as the URL spells it', () => {
    const layer = layerOf([7, '007', '8', -1.5, 'a/b'].map((id) => ({ id })));
    const found = ['7', '007', '8', '-1.5', 'a/b', '07', '1', ''].map((id) => find(layer, id));
    expect(found).toEqual([7, '007', '8', -1.5, 'a/b', undefined, undefined, undefined]);
  });

  it('is found by its number in tiles if it came with no id', () => {
    const layer = layerOf([{}, {}]);
    expect(['0', '2', '3'].map((id) => find(layer, id))).toEqual([undefined, 2, undefined]);
  });
});

describe('an answer', () => {
  const text =
    '{"type":"Feature","id":1,"properties":{"a":9007199254740993,"b":1.0},"geometry":null}';

  it('keeps stored text as it is, and the digits of large integers when trimmed', () => {
    const whole = packFeature({ feature: text, form: {}, encoding }, context);
    expect(Buffer.from(whole.body).toString()).toBe(text);
    const trimmed = packFeature({ feature: text, form: { fields: ['a'] }, encoding }, context);
    expect(read(trimmed).properties).toEqual({ a: '9007199254740993' });
  });

  it('is refused past its size limit', () => {
    const features = Array(65).fill(' '.repeat(2 ** 20));
    expect(() =>
      packFeatures({ features, numberMatched: 65, form: {}, encoding }, context),
    ).toThrow('64 MiB');
  });
});

describe('simplify', () => {
  it('keeps a collapsed shell as a triangle, and drops a collapsed hole', () => {
    const small: Geometry = {
      type: 'Polygon',
      coordinates: [ring(0, 0, 1, 1), ring(0.2, 0.2, 0.4, 0.4)],
    };
    expect(simplifyGeometry(small, 10)).toEqual({
      type: 'Polygon',
      coordinates: [
        [
          [0, 0],
          [1, 0],
          [1, 1],
          [0, 0],
        ],
      ],
    });
  });

  it('gives closed rings of four or more of the original positions, for any ring', () => {
    const positions = fc.array(fc.tuple(fc.nat(3), fc.nat(3)), { minLength: 3 });
    const property = fc.property(positions, fc.constantFrom(0.1, 1, 100), (open, tolerance) => {
      const original = [...open, open[0]];
      const simple = simplifyGeometry({ type: 'Polygon', coordinates: [original] }, tolerance);
      const [shell] = (simple as { coordinates: number[][][] }).coordinates;
      expect(shell.length).toBeGreaterThanOrEqual(4);
      expect(shell.at(-1)).toEqual(shell[0]);
      expect(original).toEqual(expect.arrayContaining(shell));
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  it('does not overflow the stack on a long zigzag', () => {
    const coordinates = Array.from({ length: 30_000 }, (_, index) => [index / 1000, index % 2]);
    const simple = simplifyGeometry({ type: 'LineString', coordinates }, 1e-6);
    expect(simple).toEqual({ type: 'LineString', coordinates });
  });
});

it('matches a box where a ring winds twice, as tiles fill it', () => {
  const star = [0, 2, 4, 1, 3, 0].map((n) => [
    Math.sin(n * 0.4 * Math.PI),
    Math.cos(n * 0.4 * Math.PI),
  ]);
  const { snapshot } = snapshotOf([{ geometry: { type: 'Polygon', coordinates: [star] } }]);
  expect([...featuresInBounds(openSnapshot(snapshot), [-0.01, -0.01, 0.01, 0.01])]).toEqual([0]);
});
