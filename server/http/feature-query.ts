import { UserError } from '../../workers/common/errors.js';
import type { Bounds } from '../../workers/common/mercator.js';
import { DEFAULT_PAGE_SIZE, type FeatureQuery, MAX_PAGE_SIZE } from '../../workers/common/query.js';
import type { SourceDescription } from '../sources/source.js';
import { parameterOf, selectionOf } from './selection.js';

export function featureQueryOf(
  query: URLSearchParams,
  description: SourceDescription,
): FeatureQuery {
  const bbox = parameterOf(query, 'bbox');
  const tolerance = parameterOf(query, 'simplify');
  const simplify = tolerance === undefined ? undefined : toNumber(tolerance);
  if (simplify !== undefined && !(simplify >= 0 && simplify <= 360)) {
    throw new UserError('"simplify" must be a tolerance in degrees, such as 0.001');
  }
  return {
    ...selectionOf(query, description),
    bbox: bbox === undefined ? undefined : parseBbox(bbox),
    limit: wholeNumberOf(query, 'limit', MAX_PAGE_SIZE) ?? DEFAULT_PAGE_SIZE,
    offset: wholeNumberOf(query, 'offset', Number.MAX_SAFE_INTEGER) ?? 0,
    simplify,
  };
}

/** Longitudes past ±180 wrap, as maps report them so. In the result, west > east spans 180°. */
export function parseBbox(text: string): Bounds {
  const numbers = text.split(',').map(toNumber);
  const [west, south, east, north] = numbers;
  if (numbers.length !== 4 || !numbers.every(Number.isFinite)) {
    throw new UserError('"bbox" must be four numbers: west,south,east,north');
  }
  if (south < -90 || north > 90 || south > north) {
    throw new UserError('"bbox" must be west,south,east,north in degrees, with south below north');
  }
  if (east - west >= 360) return [-180, south, 180, north];
  const wrap = (longitude: number): number =>
    Math.abs(longitude) <= 180 ? longitude : longitude - 360 * Math.round(longitude / 360);
  return [wrap(west), south, wrap(east), north];
}

function wholeNumberOf(query: URLSearchParams, name: string, max: number): number | undefined {
  const text = parameterOf(query, name);
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) <= max) return Number(text);
  throw new UserError(`"${name}" must be a whole number from 0 to ${max}`);
}

function toNumber(text: string): number {
  return text.trim() === '' ? NaN : Number(text);
}
