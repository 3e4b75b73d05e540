import type { Geometry } from 'geojson';
import { UserError } from '../../common/errors.js';
import { MAX_NESTING, tooDeep } from '../limits.js';
import type { RawFeature } from '../reader.js';
import { holdsUnsafeNumber, isObject, type JsonObject } from './parse.js';

/** Whether parsing may have rounded an id or a property. Coordinates are not worth the walk. */
export function featureWasRounded(value: unknown): boolean {
  if (!isObject(value)) return false;
  const inProperties = holdsUnsafeNumber(value.properties);
  return holdsUnsafeNumber(value.id) || inProperties;
}

/** Takes a Feature as it is, and gives a bare geometry a feature to stand in. */
export function toFeature(value: unknown): RawFeature {
  if (!isObject(value)) throw notGeoJson(value);
  let feature: RawFeature;
  if (value.type === 'Feature' || (value.type === undefined && 'geometry' in value)) {
    if (value.type === undefined && 'attributes' in value) throw notGeoJson(value);
    feature = value;
  } else if ('coordinates' in value || 'geometries' in value) {
    feature = { geometry: value as unknown as Geometry };
  } else {
    throw notGeoJson(value);
  }
  if (feature.properties != null && !isObject(feature.properties)) {
    // PHP writes an empty map as an empty array.
    if (JSON.stringify(feature.properties) === '[]') feature.properties = null;
    else throw new UserError('"properties" must be an object or null');
  }
  const geometry: unknown = feature.geometry;
  const crs = (isObject(geometry) ? geometry.crs : undefined) ?? value.crs;
  if (crs !== undefined || feature.declaredCrs !== undefined) feature.declaredCrs = crsName(crs);
  checkNesting(geometry, 0);
  return feature;
}

function checkNesting(geometry: unknown, depth: number): void {
  if (!isObject(geometry) || !Array.isArray(geometry.geometries)) return;
  if (depth >= MAX_NESTING) throw tooDeep();
  for (const member of geometry.geometries) checkNesting(member, depth + 1);
}

function notGeoJson(value: unknown): UserError {
  const { type, attributes }: JsonObject = isObject(value) ? value : {};
  if (type === 'Topology') return new UserError('this is TopoJSON; give it the ending .topojson');
  if (type === 'FeatureCollection') {
    return new UserError('a FeatureCollection needs a "features" array, and cannot lie in another');
  }
  if (attributes) return new UserError('this is Esri JSON; export it as GeoJSON (f=geojson)');
  const found =
    typeof type === 'string' ? `, not the type ${JSON.stringify(type.slice(0, 40))}` : '';
  return new UserError(`expected a GeoJSON Feature, FeatureCollection or geometry${found}`);
}

/** Takes the members of an object that has `features`. */
export function collectionCrs({ type, crs }: JsonObject): string | undefined {
  if (type !== 'Feature') return crsName(crs);
  throw new UserError('a Feature may not have a "features" member (RFC 7946, 7.1); rename it');
}

/** Reads a `crs` member, which GeoJSON had until RFC 7946, in each of the forms that are in use. */
export function crsName(crs: unknown): string | undefined {
  if (crs == null) return undefined;
  if (typeof crs === 'string') return crs;
  const { name, code, urn, href } = isObject(crs) && isObject(crs.properties) ? crs.properties : {};
  const stated = name ?? code ?? urn ?? href;
  if (typeof stated === 'string' || typeof stated === 'number') return String(stated);
  throw new UserError('the "crs" member names no CRS; correct or remove it');
}
