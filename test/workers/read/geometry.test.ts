import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { takeShortWay } from '../../../workers/read/geometry/antimeridian.js';
import { parseWkb } from '../../../workers/read/geometry/wkb.js';
import { parseWkt } from '../../../workers/read/geometry/wkt.js';
import { groupRings } from '../../../workers/read/shapefile/polygons.js';
import { anyDamage, expectResultOrRefusal } from '../../support/read.js';

const TYPES = [
  'Point',
  'LineString',
  'Polygon',
  'MultiPoint',
  'MultiLineString',
  'MultiPolygon',
  'GeometryCollection',
];
const some = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
const number = fc.oneof(
  fc.double({ noNaN: true, noDefaultInfinity: true }).map((n) => n + 0),
  fc.integer().map((n) => n / 1e7),
);
const position = fc.tuple(number, number);
const COORDINATES = [position, some(position), some(some(position))].flatMap((one, i) => [
  fc.record({ type: fc.constant(TYPES[i]), coordinates: one }),
  fc.record({ type: fc.constant(TYPES[i + 3]), coordinates: some(one) }),
]);
const anyGeometry = fc.oneof(
  ...COORDINATES,
  fc.record({ type: fc.constant(TYPES[6]), geometries: some(fc.oneof(...COORDINATES)) }),
);

function toWkt({ type, coordinates, geometries }, tag = '', extra = '') {
  const list = (items) =>
    Array.isArray(items[0]) ? `(${items.map(list).join(', ')})` : items.join(' ') + extra;
  if (geometries) return `${type}${tag} (${geometries.map((one) => toWkt(one, tag, extra))})`;
  return type + tag + list(type === 'Point' ? [coordinates] : coordinates);
}

function toWkb({ type, coordinates, geometries }, form) {
  const { isLittle, addToType, extra } = form;
  const bytesOf = (array) =>
    isLittle ? Buffer.from(array.buffer) : Buffer.from(array.buffer).reverse();
  const integer = (value) => bytesOf(Uint32Array.of(value));
  const list = (items, write) => Buffer.concat([integer(items.length), ...items.map(write)]);
  const nested = (items) =>
    Array.isArray(items[0])
      ? list(items, nested)
      : Buffer.concat([...items, ...extra].map((n) => bytesOf(Float64Array.of(n))));
  const parts = type.startsWith('Multi')
    ? coordinates.map((one) => ({ type: type.slice(5), coordinates: one }))
    : geometries;
  const body = parts ? list(parts, (part) => toWkb(part, form)) : nested(coordinates);
  return Buffer.concat([
    Buffer.of(isLittle ? 1 : 0),
    integer(TYPES.indexOf(type) + 1 + addToType),
    body,
  ]);
}

const SAMPLE = {
  type: 'GeometryCollection',
  geometries: [
    {
      type: 'MultiPolygon',
      coordinates: [
        [
          [
            [0, 0],
            [1, 0],
            [1, 1],
          ],
        ],
      ],
    },
  ],
};

describe('WKT', () => {
  it('gives back any geometry to the last digit, without Z and M', () =>
    fc.assert(
      fc.property(
        anyGeometry,
        fc.constantFrom(['', ''], ['', ' 5'], [' Z ', ' -5'], ['M', ' NaN'], [' zm', ' 5 6']),
        (geometry, [tag, extra]) => {
          expect(parseWkt(toWkt(geometry, tag, extra))).toEqual(geometry);
        },
      ),
      { seed: 1, numRuns: 300 },
    ));

  it('meets damage with a clear error', () => {
    const text =
      'SRID=4326;MULTISURFACE(CURVEPOLYGON(COMPOUNDCURVE(CIRCULARSTRING(0 0,1 1,2 0),(2 0,0 0))),EMPTY)';
    return fc.assert(
      fc.asyncProperty(anyDamage(Buffer.from(text)), (bytes) =>
        expectResultOrRefusal(() => parseWkt(bytes.toString('latin1'))),
      ),
      { seed: 2, numRuns: 500 },
    );
  });

  it('refuses nesting past the limit', () => {
    expect(() => parseWkt('GEOMETRYCOLLECTION('.repeat(50_000))).toThrow(/nested/);
  });
});

describe('WKB', () => {
  it('gives back any geometry, in either byte order and either dialect', () => {
    const dialects = fc.constantFrom(
      [0, []],
      [1000, [5]],
      [3000, [5, 6]],
      [0x40000000, [5]],
      [0xc0000000, [5, 6]],
    );
    fc.assert(
      fc.property(anyGeometry, fc.boolean(), dialects, (geometry, isLittle, [addToType, extra]) => {
        expect(parseWkb(toWkb(geometry, { isLittle, addToType, extra }))).toEqual(geometry);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it('meets damage with a clear error', () => {
    const sound = toWkb(SAMPLE, { isLittle: true, addToType: 0, extra: [] });
    return fc.assert(
      fc.asyncProperty(anyDamage(sound), (bytes) => expectResultOrRefusal(() => parseWkb(bytes))),
      { seed: 2, numRuns: 500 },
    );
  });
});

describe('an arc', () => {
  const pathOf = (text) => parseWkt(`CIRCULARSTRING(${text})`).coordinates;

  it('follows its circle through its middle position, alike in both directions', () => {
    const path = pathOf('2600010 1200000, 2600000 1199990, 2600000 1200010');
    expect(path).toHaveLength(271);
    for (const [x, y] of path) expect(Math.hypot(x - 2600000, y - 1200000)).toBeCloseTo(10, 6);
    expect(path[180]).toEqual([expect.closeTo(2599990), expect.closeTo(1200000)]);
    const back = pathOf('2600000 1200010, 2600000 1199990, 2600010 1200000').reverse();
    expect(back).toEqual(path.map((one) => one.map((value) => expect.closeTo(value, 6))));
  });

  it('may be a whole circle, or straight', () => {
    expect(pathOf('0 0, 2 0, 0 0')).toHaveLength(361);
    expect(pathOf('0 0, 1 1, 2 2')).toEqual([
      [0, 0],
      [1, 1],
      [2, 2],
    ]);
  });
});

describe('taking the short way across 180°', () => {
  const shorten = (...coordinates) => {
    takeShortWay({ type: 'Polygon', coordinates });
    return coordinates.map((ring) => ring.join(' '));
  };

  it('moves a hole along with its shell', () => {
    expect(
      shorten(
        [
          [170, 0],
          [-170, 0],
          [-170, 9],
        ],
        [
          [-173, 1],
          [-172, 1],
          [-172, 2],
        ],
      ),
    ).toEqual(['170,0 190,0 190,9 170,0', '187,1 188,1 188,2']);
  });

  it('leaves a box around the world alone', () => {
    expect(
      shorten([
        [-180, -60],
        [180, -60],
        [180, 60],
        [-180, 60],
        [-180, -60],
      ]),
    ).toEqual(['-180,-60 180,-60 180,60 -180,60 -180,-60']);
  });
});

describe("a Shapefile's rings", () => {
  const square = (x, y, side) => [
    [x, y],
    [x, y + side],
    [x + side, y + side],
    [x + side, y],
    [x, y],
  ];

  it('put a hole in the shell around it, not in one whose box is smaller', () => {
    const hook = [
      [0, 0],
      [0, 9],
      [9, 9],
      [9, 8],
      [1, 8],
      [1, 0],
      [0, 0],
    ];
    const [land, lake] = [square(2, -20, 27), square(4, 4, 1).reverse()];
    expect(groupRings([lake, hook, land])).toEqual([[hook], [land, lake]]);
  });

  it('are grouped alike if all are wound the wrong way, and lose no stray ring', () => {
    const [land, lake, stray] = [square(0, 0, 9).reverse(), square(1, 1, 1), square(20, 0, 1)];
    expect(groupRings([land, lake, stray])).toEqual([[land, lake], [stray]]);
  });
});
