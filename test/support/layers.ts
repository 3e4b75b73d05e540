// Builds layers and cuts their tiles on the test's own thread.
import { parseFilter } from '../../workers/common/filter/parse.js';
import { DEFAULT_TILE_SETTINGS } from '../../workers/common/layer.js';
import { cutTile } from '../../workers/cut/cut.js';
import { SnapshotBuilder } from '../../workers/snapshot/builder.js';
import { decodeTile, toDegrees } from './tiles.js';

export function snapshotOf(features, settings = {}) {
  const builder = new SnapshotBuilder(settings);
  for (const feature of features) builder.add(feature);
  return builder.finish();
}

/** `settings` may hold both tile and build settings. */
export function layerOf(features, settings = {}) {
  const snapshots = [snapshotOf(features, settings).snapshot];
  return withSettings(
    { name: 'layer', settings: DEFAULT_TILE_SETTINGS, snapshots, version: 0 },
    settings,
  );
}

export function withSettings(layer, settings) {
  return { ...layer, settings: { ...layer.settings, ...settings } };
}

/** The tile, decoded and strictly validated. */
export function cut(layer, address, { filter = undefined, fields = undefined } = {}) {
  const tile = cutTile(layer, address, { filter: filter && parseFilter(filter), fields });
  const bytes = tile.bytes.slice();
  return { ...decodeTile(bytes, address), bytes, thinned: tile.thinned };
}

/** Makes features from positions in the units of one tile. */
export function shapesIn(address) {
  const at = (position) => toDegrees(address, position);
  const feature = (type, coordinates, properties) => ({
    properties,
    geometry: { type, coordinates },
  });
  const ring = (x, y, width, height) =>
    [
      [x, y],
      [x + width, y],
      [x + width, y + height],
      [x, y + height],
      [x, y],
    ].map(at);
  return {
    at,
    ring,
    point: (x, y, properties = {}) => feature('Point', at([x, y]), properties),
    line: (positions, properties = {}) => feature('LineString', positions.map(at), properties),
    square: (x, y, side, properties = {}) =>
      feature('Polygon', [ring(x, y, side, side)], properties),
  };
}

export function times(count, make) {
  return Array.from({ length: count }, (_, i) => make(i));
}
