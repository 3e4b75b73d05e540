// Compares the cut with the reference pipeline: geojson-vt and vt-pbf, read by @mapbox/vector-tile.
import { readFileSync } from 'node:fs';
import { VectorTile } from '@mapbox/vector-tile';
import fc from 'fast-check';
import GeoJSONVT from 'geojson-vt';
import { PbfReader } from 'pbf';
import { describe, expect, test } from 'vitest';
import { fromGeojsonVt } from 'vt-pbf';
import { positionsOf } from '../../../loadtest/data-sets/positions.js';
import { pickOne, seededRandom } from '../../../loadtest/harness/random.js';
import { DEFAULT_TILE_SETTINGS } from '../../../workers/common/layer.js';
import type { Point } from '../../support/geos.js';
import { cut, layerOf, times } from '../../support/layers.js';
import { contains, distanceTo, groupRings } from '../../support/plane.js';
import { tileAt, tilePath, toDegrees } from '../../support/tiles.js';

const { extent, buffer, tolerance } = DEFAULT_TILE_SETTINGS;
/** Each pipeline may stray from the source by the tolerance, and by rounding. */
const REACH = 2 * tolerance + 1.5;
/** The reference drops what is below the tolerance, where we leave a mark of one pixel. */
const MARK_DIAGONAL = (extent / 512) * Math.SQRT2;
const [POINT, POLYGON] = [1, 3];

interface Shape {
  type: number;
  properties: object;
  paths: Point[][];
}

/** The features of a tile by id. A shape and its marks are several features with one id. */
function shapesOf(bytes: Uint8Array) {
  const shapes = new Map<number, Shape>();
  const { layer } = new VectorTile(new PbfReader(bytes)).layers;
  for (const feature of times(layer?.length ?? 0, (index) => layer.feature(index))) {
    const { id, type, properties } = feature;
    if (!shapes.has(id)) shapes.set(id, { type, properties: { ...properties }, paths: [] });
    const paths = feature.loadGeometry().map((path) => path.map(({ x, y }) => [x, y]));
    shapes.get(id).paths.push(...paths);
  }
  return shapes;
}

const isInTile = (point: Point) => point.every((at) => at >= 0 && at <= extent);
const isMark = (path: Point[]) =>
  path.every((point) => distanceTo([[path[0]]], point) <= MARK_DIAGONAL + 1e-9);

/** Points of some paths, and halfway between them, that are out of reach of the other paths. */
function strays(paths: Point[][], others: Point[][], reach: number) {
  return paths
    .flatMap((path) =>
      path.flatMap(([x, y], at): Point[] => [
        [x, y],
        ...path.slice(at + 1, at + 2).map(([toX, toY]): Point => [(x + toX) / 2, (y + toY) / 2]),
      ]),
    )
    .filter((point) => isInTile(point) && distanceTo(others, point) > reach);
}

/** Spots that only one of two polygons covers, although no outline is near. */
function disputedSpots(ours: Point[][], theirs: Point[][], random: () => number) {
  const outlines = [...ours, ...theirs];
  const points = outlines.flat();
  const [ourPolygons, theirPolygons] = [groupRings(ours), groupRings(theirs)];
  return times(Math.min(4 * points.length, 200), (index) => {
    const spread = index % 4 === 0 ? extent : 8 * REACH;
    return pickOne(points, random).map((at) => at + (random() - 0.5) * spread);
  }).filter(
    (spot) =>
      isInTile(spot) &&
      contains(ourPolygons, spot) !== contains(theirPolygons, spot) &&
      distanceTo(outlines, spot) > REACH,
  );
}

function differences(ours: Shape | undefined, theirs: Shape | undefined, random: () => number) {
  const [ourPaths, theirPaths] = [ours?.paths ?? [], theirs?.paths ?? []];
  const { type } = ours ?? theirs;
  if (type === POLYGON) {
    const lost = ours ? [] : strays(theirPaths, [], 0);
    return [...lost, ...disputedSpots(ourPaths, theirPaths, random)];
  }
  const reach = type === POINT ? Math.SQRT2 : REACH;
  const drawn = ourPaths.filter((path) => type === POINT || !isMark(path));
  return [...strays(drawn, theirPaths, reach), ...strays(theirPaths, ourPaths, reach)];
}

/** Returns the number of features that both pipelines have. */
function compareTiles(features, addresses) {
  const layer = layerOf(features, { maxTileSize: 0 });
  const index = new GeoJSONVT(
    { type: 'FeatureCollection', features },
    { extent, buffer, tolerance, maxZoom: 22 },
  );
  const random = seededRandom(1);
  let shared = 0;
  for (const address of addresses) {
    const tile = index.getTile(address.z, address.x, address.y);
    const theirs = shapesOf(
      tile ? fromGeojsonVt({ layer: tile }, { version: 2 }) : new Uint8Array(),
    );
    const ours = shapesOf(cut(layer, address).bytes);
    for (const id of new Set([...ours.keys(), ...theirs.keys()])) {
      const place = `feature ${id} in ${tilePath(address)}`;
      expect(differences(ours.get(id), theirs.get(id), random), place).toEqual([]);
      if (!ours.has(id) || !theirs.has(id)) continue;
      expect({ ...ours.get(id), paths: [] }, place).toEqual({ ...theirs.get(id), paths: [] });
      shared++;
    }
  }
  return shared;
}

const numbered = (features) =>
  features.map((feature, index) => ({ ...feature, type: 'Feature', id: index + 1 }));

describe('the cut gives the features, properties and shapes of the reference', () => {
  test.each(['cities', 'us-state-borders', 'us-counties', 'countries'])(
    'for the sample of %s',
    (name) => {
      const file = new URL(`../../../data/${name}.geojson`, import.meta.url);
      const features = numbered(JSON.parse(readFileSync(file, 'utf8')).features);
      const random = seededRandom(1);
      const addresses = times(60, (index) => {
        const [lon, lat] = pickOne(positionsOf(pickOne(features, random).geometry), random);
        return tileAt(lon, lat, index < 3 ? index : 3 + (index % 12));
      });
      expect(compareTiles(features, addresses)).toBeGreaterThan(200);
    },
  );

  const units = fc.noBias(fc.integer({ min: -2000, max: 6000 }));
  const position = fc.tuple(units, units);
  const steps = fc.array(
    fc.tuple(fc.integer({ min: -900, max: 900 }), fc.integer({ min: -900, max: 900 })),
    { minLength: 1, maxLength: 30, size: 'max' },
  );
  const line = fc
    .tuple(position, steps)
    .map(([[x, y], moves]) => [[x, y], ...moves.map(([dx, dy]) => [(x += dx), (y += dy)])]);
  const radii = (min, max) =>
    fc.array(fc.integer({ min, max }), { minLength: 6, maxLength: 40, size: 'max' });
  // Rings around one centre never cross, which matters because the reference repairs nothing.
  const polygon = fc
    .tuple(position, radii(600, 3000), fc.option(radii(5, 500)), fc.constantFrom(1, -1))
    .map(([[x, y], shell, hole, turn]) =>
      (hole ? [shell, hole] : [shell]).map((ring) =>
        [...ring, ring[0]].map((radius, at) => {
          const angle = (turn * 2 * Math.PI * (at % ring.length)) / ring.length;
          return [x + radius * Math.cos(angle), y + radius * Math.sin(angle)];
        }),
      ),
    );
  const geometryOf = (type, coordinates) => fc.record({ type: fc.constant(type), coordinates });
  const feature = fc.record({
    geometry: fc.oneof(
      geometryOf('Point', position),
      geometryOf('MultiPoint', fc.array(position, { minLength: 1 })),
      geometryOf('LineString', line),
      geometryOf('MultiLineString', fc.array(line, { minLength: 1, maxLength: 3 })),
      geometryOf('Polygon', polygon),
    ),
    properties: fc.dictionary(
      fc.constantFrom('name', 'größe', 'a b', 'n'),
      fc.oneof(
        fc.string(),
        fc.integer(),
        fc.boolean(),
        fc.integer().map((n) => n / 7),
      ),
      { noNullPrototype: true },
    ),
  });
  const address = fc
    .tuple(
      fc.integer({ min: -120, max: 120 }),
      fc.integer({ min: -70, max: 70 }),
      fc.integer({ min: 3, max: 16 }),
    )
    .map((spot) => tileAt(...spot));

  test('for random geometries, in their tile and those above and below it', () => {
    let shared = 0;
    const property = fc.property(address, fc.array(feature, { minLength: 1 }), (home, drafts) => {
      const place = (nested) =>
        Array.isArray(nested[0]) ? nested.map(place) : toDegrees(home, nested);
      const features = drafts.map(({ geometry: { type, coordinates }, properties }) => ({
        properties,
        geometry: { type, coordinates: place(coordinates) },
      }));
      const [lon, lat] = toDegrees(home, [1500, 2500]);
      const zooms = [0, home.z - 3, home.z, home.z + 2];
      shared += compareTiles(
        numbered(features),
        zooms.map((z) => tileAt(lon, lat, z)),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 150 });
    expect(shared).toBeGreaterThan(1000);
  });
});
