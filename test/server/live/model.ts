/** A plain account of what a live layer holds, and random features to write to it. */
import fc from 'fast-check';
import { DEFAULT_TILE_SETTINGS } from '../../../workers/common/layer.js';
import { SnapshotBuilder } from '../../../workers/snapshot/builder.js';

export class Model {
  /** In the order of their last writes. */
  readonly features = new Map<string, { feature; serial: number }>();
  private lastSerial = 0;

  upsert(features) {
    const latest = new Map(features.map((feature) => [String(feature.id), feature]));
    const written = [...latest].map(([key, feature]) => {
      const serial = this.features.get(key)?.serial ?? ++this.lastSerial;
      return { key, feature, serial };
    });
    for (const { key, ...entry } of written.sort((a, b) => a.serial - b.serial)) {
      this.features.delete(key);
      this.features.set(key, entry);
    }
    return written;
  }

  delete(ids) {
    for (const id of ids) this.features.delete(String(id));
  }

  clear() {
    this.features.clear();
    this.lastSerial = 0;
  }

  /** The layer as a fresh load makes it. */
  load(name: string, settings = {}) {
    const builder = new SnapshotBuilder();
    for (const { feature, serial } of this.features.values()) builder.add(feature, serial);
    const snapshots = [builder.finish({ shared: false }).snapshot];
    return { name, settings: { ...DEFAULT_TILE_SETTINGS, ...settings }, snapshots, version: 0 };
  }
}

/** Each lies where tiles of every zoom meet, the second at 180°. */
const SPOTS = [
  [0, 0],
  [180, 0],
];

/** The tiles around those spots. */
export const TILES = [
  { z: 0, x: 0, y: 0 },
  ...[4, 9].flatMap((z) => {
    const half = 2 ** (z - 1);
    return [0, half - 1, half, 2 * half - 1].map((x, i) => ({ z, x, y: half - (i % 2) }));
  }),
];

const offset = fc.constantFrom(-0.6, -0.02, -0.01, 0, 0.005, 0.0115, 0.3, 5);
const place = fc
  .tuple(fc.constantFrom(...SPOTS), offset, offset)
  .map(([[x, y], dx, dy]) => [x + dx, y + dy]);

const geometry = fc
  .tuple(place, fc.constantFrom(0.0002, 0.5, 2), fc.nat(7))
  .map(([[x, y], size, kind]) => {
    const corners = [
      [x, y],
      [x + size, y],
      [x + size, y + size],
      [x, y + size],
      [x, y],
    ];
    const point = { type: 'Point', coordinates: [x, y] };
    const line = { type: 'LineString', coordinates: corners.slice(0, 3) };
    const bowTie = [0, 2, 1, 3, 0].map((corner) => corners[corner]);
    return [
      point,
      point,
      { type: 'MultiPoint', coordinates: corners.slice(0, 2) },
      line,
      { type: 'Polygon', coordinates: [corners] },
      { type: 'Polygon', coordinates: [bowTie] },
      { type: 'GeometryCollection', geometries: [point, line] },
      null,
    ][kind];
  });

export const anyId = fc.constantFrom(
  1,
  '1',
  2,
  -2.5,
  'a',
  'b',
  'c',
  'crowd-0',
  'crowd-30',
  'crowd-59',
);

export const anyFeature = fc.record({
  type: fc.constant('Feature'),
  id: anyId,
  properties: fc.dictionary(
    fc.constantFrom('kind', 'id', 'more'),
    fc.constantFrom('van', 'bus', 7, 0.5, true, null, { nested: [1] }),
  ),
  geometry,
});

/** Enough bytes for a snapshot of its own, and so for merges in the background. */
export const anyCrowd = fc.tuple(fc.nat(3), fc.nat(999), place).map(([block, mark, [x, y]]) =>
  Array.from({ length: 60 }, (_, i) => ({
    type: 'Feature',
    id: `crowd-${block * 20 + i}`,
    properties: { mark, ballast: `${mark}-${i}`.padEnd(400, '.') },
    geometry: { type: 'Point', coordinates: [x + i / 50, y] },
  })),
);
