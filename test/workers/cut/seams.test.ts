import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { pickOne, seededRandom } from '../../../loadtest/harness/random.js';
import type { Point } from '../../support/geos.js';
import { cut, layerOf, shapesIn, times } from '../../support/layers.js';
import { areaOf, contains, distanceTo } from '../../support/plane.js';
import { covers, tileAt, tilePath, toDegrees, toTileUnits } from '../../support/tiles.js';
import { box, scribble } from './valid/shapes.js';

const EXTENT = 4096;
/** Each tile rounds the point at which it clips an edge, and may snap the edge. */
const SLACK = 2;

function sample(name: string) {
  const file = new URL(`../../../data/${name}.geojson`, import.meta.url);
  return JSON.parse(readFileSync(file, 'utf8')).features;
}

const polygon = (...coordinates) => ({ geometry: { type: 'Polygon', coordinates } });

/** Where a feature's paths cross the line on which `axis` is `at`. */
function crossings({ paths }, axis: number, at: number): number[] {
  return paths.flatMap((path) =>
    path.slice(1).flatMap((to, index) => {
      const from = path[index];
      if (from[axis] < at === to[axis] < at) return [];
      const share = (at - from[axis]) / (to[axis] - from[axis]);
      return [from[1 - axis] + share * (to[1 - axis] - from[1 - axis])];
    }),
  );
}

/** Checks that what crosses the border out of one tile goes on in the other. Returns how much did. */
function checkBorder(one, oneAt: number, other, otherAt: number, axis: number) {
  const spot = (across: number, along: number): Point => (axis ? [along, across] : [across, along]);
  let count = 0;
  const reaches = ({ paths }) => paths.flat().some((point) => Math.abs(point[axis] - oneAt) <= 64);
  for (const feature of one.features.filter(reaches)) {
    const twins = other.features.filter(({ id }) => id === feature.id);
    const twinPaths = twins.flatMap(({ paths }) => paths);
    const twinCovers = (along) =>
      twins.some(({ polygons }) => contains(polygons, spot(otherAt, along)));
    const isNearTwin = (along) => distanceTo(twinPaths, spot(otherAt, along)) <= SLACK;
    const place = `feature ${feature.id} from ${tilePath(one.address)} to ${tilePath(other.address)}`;
    const stops = crossings(feature, axis, oneAt).filter((along) => along > 0 && along < EXTENT);
    count += stops.length;
    if (feature.type === 'line')
      expect(
        stops.filter((along) => !isNearTwin(along)),
        place,
      ).toEqual([]);
    const isWellCovered = (along) =>
      contains(feature.polygons, spot(oneAt, along)) &&
      distanceTo(feature.paths, spot(oneAt, along)) > SLACK;
    const spots = [
      EXTENT / 2,
      ...stops.flatMap((along) => [-20, -5, -3, 3, 5, 20].map((step) => along + step)),
    ];
    expect(
      spots.filter((along) => isWellCovered(along) && !twinCovers(along)),
      place,
    ).toEqual([]);
  }
  return count;
}

function checkNeighbours(layer, { z, x, y }) {
  const tile = cut(layer, { z, x, y });
  const neighbours = [
    { z, x: (x + 1) % 2 ** z, y },
    { z, x, y: y + 1 },
  ].filter(({ y }) => y < 2 ** z);
  return neighbours.reduce((count, address, axis) => {
    const other = cut(layer, address);
    return (
      count + checkBorder(tile, EXTENT, other, 0, axis) + checkBorder(other, 0, tile, EXTENT, axis)
    );
  }, 0);
}

describe('neighbouring tiles', () => {
  test.each(['us-state-borders', 'us-counties', 'countries'])(
    'of %s meet without a seam',
    (name) => {
      const layer = layerOf(sample(name));
      const random = seededRandom(1);
      const counts = times(60, (index) =>
        checkNeighbours(layer, tileAt(-125 + random() * 60, 20 + random() * 40, 3 + (index % 6))),
      );
      expect(counts.reduce((sum, count) => sum + count)).toBeGreaterThan(200);
    },
  );

  test('meet across the antimeridian, in Chukotka, Fiji and Antarctica', () => {
    const layer = layerOf(sample('countries'));
    for (const lat of [67, -16.8, -84.9]) {
      for (const z of [4, 6, 9, 14, 22]) {
        checkNeighbours(layer, tileAt(180, lat, z));
        for (const lon of [179.999999, -179.999999]) {
          expect(covers(cut(layer, tileAt(lon, lat, z)), lon, lat), `${lon} ${lat} z${z}`).toBe(
            true,
          );
        }
      }
    }
  });
});

describe('the edges of the world', () => {
  test.each([0, 1, 9, 22])('leave no gap in a polygon of the whole globe at zoom %i', (z) => {
    const layer = layerOf([polygon(box(-180, -90, 180, 90))]);
    const last = 2 ** z - 1;
    for (const [x, y] of box(0, 0, last, last)) {
      const [top, bottom] = [y === 0 ? 0 : -64, y === last ? EXTENT : EXTENT + 64];
      const { features } = cut(layer, { z, x, y });
      expect(areaOf(features.flatMap(({ polygons }) => polygons))).toBe(
        (EXTENT + 128) * (bottom - top),
      );
    }
  });

  test('keep a hole open that lies across 180°', () => {
    const layer = layerOf([polygon(box(170, -10, 190, 10), box(175, -5, 185, 5))]);
    for (const z of [0, 3, 8, 22]) {
      const covered = [172, 178, 179.9999, -179.9999, -178, -172].map((lon) =>
        covers(cut(layer, tileAt(lon, 1, z)), lon, 1),
      );
      expect(covered).toEqual([true, false, false, false, false, true]);
      if (z >= 8) expect(cut(layer, tileAt(180, 1, z)).features).toEqual([]);
    }
  });
});

describe('a tangled polygon', () => {
  test.each([
    [5, 4096, 64],
    [12, 512, 0],
    [12, 16384, 16384],
    [21, 4096, 64],
    [22, 4096, 64],
  ])(
    'covers in its tile what it covers in the source, at zoom %i, extent %i and buffer %i',
    (z, extent, buffer) => {
      const random = seededRandom(z);
      const home = tileAt(10, 50, z);
      // World coordinates have 32 bits, which at the highest zooms is coarser than a tile unit.
      const reach = 3 + SLACK + extent * 2 ** (z - 32);
      for (let run = 0; run < 100; run++) {
        const rings = times(pickOne([1, 2, 3], random), () =>
          scribble(random, pickOne([4, 8, 20], random), -3000, 7000),
        );
        const degrees = rings.map((ring) => [...ring, ring[0]].map(shapesIn(home).at));
        const source = degrees.map((ring) =>
          ring.map(([lon, lat]) => toTileUnits(home, lon, lat, extent)),
        );
        const tile = cut(layerOf([polygon(...degrees)], { extent, buffer }), home);
        const wrong = scribble(random, 100, 1, extent - 1).filter(
          (spot) =>
            covers(tile, ...toDegrees(home, spot, extent)) !== contains([source], spot) &&
            distanceTo(source, spot) > reach,
        );
        expect(wrong, JSON.stringify(rings)).toEqual([]);
      }
    },
  );
});
