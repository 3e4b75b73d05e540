import type { Feature } from 'geojson';
import GeoJSONVT, { type Options } from 'geojson-vt';
import { fromGeojsonVt } from 'vt-pbf';
import type { TileAddress } from '../../workers/common/mercator.js';
import type { DataSet } from '../data-sets/index.js';
import { buffer, extent, NO_TILE, tolerance, type Cutter } from './cutter.js';

/** One index of the whole set, as geojson-vt is meant to be used, and vt-pbf. */
export default function open(set: DataSet, features: Feature[]): Cutter {
  const index = indexFeatures(features, set.zooms[1]);
  return {
    cut: (address) => encodeTile(index, set.name, address),
    twin: () => open(set, features),
  };
}

export function indexFeatures(features: Feature[], highestZoom: number, more?: Options): GeoJSONVT {
  // geojson-vt does not simplify at its maxZoom, so that must lie beyond the zooms asked for.
  const options = { extent, buffer, tolerance, maxZoom: highestZoom + 1, ...more };
  return new GeoJSONVT({ type: 'FeatureCollection', features }, options);
}

export function encodeTile(index: GeoJSONVT, layer: string, { z, x, y }: TileAddress): Uint8Array {
  const tile = index.getTile(z, x, y);
  return tile?.features.length ? fromGeojsonVt({ [layer]: tile }, { version: 2, extent }) : NO_TILE;
}
