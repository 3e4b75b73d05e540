import type { FeatureId } from '../common/layer.js';
import { resolveCrs } from '../read/crs/resolve.js';
import { featureWasRounded } from '../read/json/feature.js';
import { parseJson } from '../read/json/parse.js';
import type { RawFeature } from '../read/reader.js';

/** JSON strings hold none of these, so each is layout, and so are the spaces after it. */
const LAYOUT = /[\t\r\n][\t\r\n ]*/g;

/**
 * The text to store: the client's own on one line, with the id added if it had none. Only what is
 * not yet a GeoJSON Feature in degrees is written anew.
 */
export function textToStore(
  text: string,
  feature: RawFeature,
  id: FeatureId,
  crs?: string,
): string {
  const declared = feature.declaredCrs ?? crs;
  const isGeoJson =
    (feature as { type?: unknown }).type === 'Feature' &&
    !(declared !== undefined && resolveCrs(declared).toDegrees) &&
    !holdsNonJsonNumber(text);
  if (isGeoJson && feature.id === id) return text.replace(LAYOUT, '');
  if (isGeoJson && feature.id === undefined) {
    return `{"id":${JSON.stringify(id)},${text.slice(1).replace(LAYOUT, '')}`;
  }
  const { properties = null, geometry } = feature;
  const inDegrees = geometry ? { ...geometry, crs: undefined, bbox: undefined } : null;
  const others = isGeoJson ? feature : {};
  return JSON.stringify({
    ...others,
    type: 'Feature',
    id,
    properties,
    geometry: inDegrees,
    declaredCrs: undefined,
  });
}

export function parseStored(text: string): RawFeature {
  return parseJson<RawFeature>(text, featureWasRounded);
}

/** Python writes NaN and Infinity, which the reader takes as null and no client could read back. */
function holdsNonJsonNumber(text: string): boolean {
  if (!/NaN|Infinity/.test(text)) return false;
  try {
    JSON.parse(text);
    return false;
  } catch {
    return true;
  }
}
