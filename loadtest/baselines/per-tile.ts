import { simplify } from '@turf/simplify';
import type { Feature, Geometry, Position } from 'geojson';
import RBush, { type BBox } from 'rbush';
import { boxToBounds, tileBox, type TileAddress } from '../../workers/common/mercator.js';
import type { DataSet } from '../data-sets/index.js';
import { positionsOf } from '../data-sets/positions.js';
import { buffer, extent, tolerance, type Cutter } from './cutter.js';
import { encodeTile, indexFeatures } from './geojson-vt.js';

/** Multipolygons are indexed polygon by polygon, or one island would bring in its whole country. */
interface Part extends BBox {
  feature: Feature;
  polygon?: Position[][];
}

/** For each tile: query an rbush, simplify with Turf, clip with geojson-vt, encode with vt-pbf. */
export default function open({ name }: DataSet, features: Feature[]): Cutter {
  const tree = new RBush<Part>().load(features.flatMap(partsOf));

  function cut(address: TileAddress): Uint8Array {
    const [minX, minY, maxX, maxY] = boxToBounds(tileBox(address, buffer / extent));
    // A tile spans fewer degrees of latitude than of longitude; take the finer of the two.
    const degrees = ((maxY - minY) * tolerance) / (extent + 2 * buffer);
    const visible = tree
      .search({ minX, minY, maxX, maxY })
      .filter((part) => !isSpeck(part, degrees));
    const simplified = joinParts(visible).map((feature) => simplifyFeature(feature, degrees));
    return encodeTile(indexFeatures(simplified, address.z, { indexMaxZoom: 0 }), name, address);
  }
  return { cut };
}

function partsOf(feature: Feature): Part[] {
  const { geometry } = feature;
  if (geometry.type !== 'MultiPolygon') return [{ feature, ...boxOf(positionsOf(geometry)) }];
  return geometry.coordinates.map((polygon) => ({ feature, polygon, ...boxOf(polygon[0]) }));
}

function boxOf(positions: Position[]): BBox {
  const box = { minX: Infinity, minY: Infinity, maxX: -Infinity, maxY: -Infinity };
  for (const [x, y] of positions) {
    box.minX = Math.min(box.minX, x);
    box.minY = Math.min(box.minY, y);
    box.maxX = Math.max(box.maxX, x);
    box.maxY = Math.max(box.maxY, y);
  }
  return box;
}

/** geojson-vt would drop such a polygon, and Turf is at its slowest on it. */
function isSpeck({ feature, minX, minY, maxX, maxY }: Part, degrees: number): boolean {
  return feature.geometry.type.endsWith('Polygon') && (maxX - minX) * (maxY - minY) < degrees ** 2;
}

function joinParts(parts: Part[]): Feature[] {
  const geometries = new Map<Feature, Geometry>();
  for (const { feature, polygon } of parts) {
    const joined = geometries.get(feature);
    if (!polygon) geometries.set(feature, feature.geometry);
    else if (joined?.type === 'MultiPolygon') joined.coordinates.push(polygon);
    else geometries.set(feature, { type: 'MultiPolygon', coordinates: [polygon] });
  }
  return Array.from(geometries, ([feature, geometry]) => ({ ...feature, geometry }));
}

function simplifyFeature(feature: Feature, degrees: number): Feature {
  if (feature.geometry.type === 'Point') return feature;
  try {
    return { ...feature, geometry: simplify(feature.geometry, { tolerance: degrees }) };
  } catch {
    // Turf throws on a ring with no area, and real data has some.
    return feature;
  }
}
