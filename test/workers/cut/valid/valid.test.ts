import { afterEach, describe, expect, test } from 'vitest';
import { seededRandom } from '../../../../loadtest/harness/random.js';
import { setDeadline } from '../../../../workers/cut/deadline.js';
import { validPolygons } from '../../../../workers/cut/valid/index.js';
import type { Polygon, Ring } from '../../../support/geos.js';
import { times } from '../../../support/layers.js';
import { areaOf, contains } from '../../../support/plane.js';
import { box, changedSpots, repaired, scribble, TANGLES, toPaths, toPolygons } from './shapes.js';

const ringCounts = (polygons: Polygon[]) => polygons.map((rings) => rings.length).sort();
const ring = (text: string) =>
  text.split(',').map((point) => point.trim().split(' ').map(Number)) as Ring;

describe('polygon repair', () => {
  test('rewinds a sound ring in place', () => {
    const paths = toPaths([[box(0, 0, 10, 10).reverse()]]);
    expect(validPolygons(paths)).toBe(paths);
    expect(areaOf(toPolygons(paths))).toBe(100);
  });

  const tile = box(-64, -64, 4160, 4160);
  test.each<[string, Polygon[], number, number[]]>([
    ['keeps both halves of a bow-tie', [[ring('0 0, 20 20, 20 0, 0 20')]], 200, [1, 1]],
    [
      'keeps a hole open that is wound like its shell',
      [[box(0, 0, 9, 9), box(3, 3, 6, 6)]],
      72,
      [2],
    ],
    [
      'keeps an island in a hole, and its pond',
      [
        [box(3, 3, 8, 8), box(5, 5, 6, 6)],
        [box(0, 0, 11, 11), box(1, 1, 10, 10)],
      ],
      64,
      [2, 2],
    ],
    ['leaves nothing of a tile inside a hole', [[tile, tile]], 0, []],
    ['ignores a hole outside its shell', [[box(0, 0, 5, 5), box(7, 7, 9, 9)]], 25, [1]],
    [
      "does not let one shell's hole pierce another",
      [[box(0, 0, 9, 9), box(3, 3, 6, 6)], [box(2, 2, 7, 7)]],
      81,
      [1],
    ],
    ['unites holes that overlap', [[box(0, 0, 9, 9), box(1, 1, 5, 5), box(3, 3, 7, 7)]], 53, [2]],
    [
      'splits a shell that a hole cuts in two',
      [[box(0, 0, 8, 8), ring('0 4, 4 2, 8 4, 4 6')]],
      48,
      [1, 1],
    ],
    [
      'turns a loop that touches its ring into a hole',
      [[ring('0 0, 4 0, 2 4, 6 4, 4 0, 8 0, 8 8, 0 8')]],
      56,
      [2],
    ],
    [
      'parts the pieces that clipping joined along the border',
      [[ring('0 0, 9 0, 9 5, 6 5, 6 0, 3 0, 3 5, 0 5')]],
      30,
      [1, 1],
    ],
    ['fills a ring that goes round twice', [[[...box(0, 0, 5, 5), ...box(0, 0, 5, 5)]]], 25, [1]],
    [
      'drops a flat shell with its holes',
      [[box(0, 0, 9, 9)], [ring('0 0, 4 4, 8 8'), box(2, 2, 4, 4)]],
      81,
      [1],
    ],
    [
      'leaves a sliver alone while it mends a fault elsewhere',
      [[ring('0 0, 20 20, 20 0, 0 20')], [ring('0 50, 900 51, 450 51')]],
      425,
      [1, 1, 1],
    ],
  ])('%s', (_, polygons, area, rings) => {
    const result = repaired(polygons);
    expect([areaOf(result), ringCounts(result)]).toEqual([area, rings]);
  });

  test('unites a field of squares into four corners', () => {
    const squares = Array.from({ length: 10_000 }, (_, index) => {
      const [x, y] = [(index % 100) * 8, Math.floor(index / 100) * 8];
      return [box(x, y, x + 8, y + 8)];
    });
    expect(repaired(squares).flat(2).sort()).toEqual(box(0, 0, 800, 800).sort());
  });

  test.each(Object.keys(TANGLES))('makes %s valid and keeps what they cover', (kind) => {
    const random = seededRandom(1);
    for (let run = 0; run < 400; run++) {
      const input = TANGLES[kind](random);
      const result = repaired(input);
      expect(changedSpots(input, result, random), JSON.stringify(input)).toEqual([]);
      expect(areaOf(repaired(result))).toBe(areaOf(result));
    }
  });

  test('keeps the area of a tangled shell with a tangled hole', () => {
    const random = seededRandom(1);
    const spots = times(6400, (index) => [
      ((index % 80) + random()) * 50,
      (Math.floor(index / 80) + random()) * 50,
    ]);
    for (let run = 0; run < 50; run++) {
      const input = [[scribble(random, 12, 0, 4000), scribble(random, 5, 0, 4000)]];
      const share = spots.filter((spot) => contains(input, spot)).length / spots.length;
      expect(Math.abs(areaOf(repaired(input)) / 4000 ** 2 - share)).toBeLessThan(0.006);
    }
  });
});

describe('a tangle too heavy to repair exactly', () => {
  afterEach(() => setDeadline(Infinity));

  test.each([2000, 8000])('of %i points stays valid and keeps its area', (points) => {
    const random = seededRandom(2);
    const input = [[scribble(random, points, -64, 4160), box(1000, 1000, 3000, 3000)]];
    const result = repaired(input);
    const spots = scribble(random, 2000, -64, 4160);
    const share = spots.filter((spot) => contains(input, spot)).length / spots.length;
    expect(Math.abs(areaOf(result) / 4224 ** 2 - share)).toBeLessThan(0.04);
    expect(contains(result, [2000, 2000])).toBe(false);
  });

  test('stops at the deadline, and the next feature is none the worse', () => {
    setDeadline(0);
    expect(() => repaired([[scribble(seededRandom(3), 5000, 0, 4096)]])).toThrow(/deadline/);
    setDeadline(Infinity);
    expect(areaOf(repaired([[ring('0 0, 20 20, 20 0, 0 20')]]))).toBe(200);
  });
});
