import { VectorTile } from '@mapbox/vector-tile';
import { PbfReader } from 'pbf';
import { whyInvalid, type Ring } from '../../../test/support/geos.js';
import { groupRings } from '../../../test/support/plane.js';

const POLYGON = 3;

export interface Contents {
  bytes: number;
  features: number;
  polygons: number;
  /** Polygon features that GEOS rejects. */
  invalid: number;
}

/** Reads as leniently as a map does, since the baselines' tiles would fail a strict reader. */
export function contentsOf(tile: Uint8Array): Contents {
  const contents = { bytes: tile.length, features: 0, polygons: 0, invalid: 0 };
  for (const layer of Object.values(new VectorTile(new PbfReader(tile)).layers)) {
    contents.features += layer.length;
    for (let index = 0; index < layer.length; index++) {
      const feature = layer.feature(index);
      if (feature.type !== POLYGON) continue;
      const rings = feature.loadGeometry().map((ring): Ring => ring.map(({ x, y }) => [x, y]));
      contents.polygons++;
      if (whyInvalid(groupRings(rings))) contents.invalid++;
    }
  }
  return contents;
}
