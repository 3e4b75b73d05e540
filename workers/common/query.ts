import type { Selection } from './filter/tree.js';
import type { FeatureId, Field, GeometryKind, Value } from './layer.js';
import type { Bounds } from './mercator.js';
import type { Tile } from './tile.js';

export const DEFAULT_PAGE_SIZE = 100;
export const MAX_PAGE_SIZE = 10_000;
/** Of one GeoJSON answer, before compression. */
export const MAX_ANSWER_BYTES = 64 * 2 ** 20;

export const HISTOGRAM_BINS = 20;
export const QUANTILE_STEPS = 10;
export const MAX_CATEGORIES = 50;

/** JSON as it is sent. */
export type PackedJson = Pick<Tile, 'body' | 'encoding' | 'hash'>;

/** How each feature of an answer is written. */
export interface FeatureForm {
  fields?: readonly string[];
  /** A tolerance in degrees. */
  simplify?: number;
}

export interface FeatureQuery extends Selection, FeatureForm {
  /** Matches true geometry, edges included. If west is greater than east, it spans 180°. */
  bbox?: Bounds;
  limit: number;
  offset: number;
}

export interface IdPage {
  ids: FeatureId[];
  /** Of all pages together. */
  numberMatched: number;
}

/** Describes the numbers among a field's values. */
export interface NumberStats {
  min: number;
  max: number;
  mean: number;
  /** Counts in `HISTOGRAM_BINS` equal steps from `min` to `max`; in one, if those are equal. */
  histogram: number[];
  /** For each k from 0 to `QUANTILE_STEPS`, the least value with k steps of all at or below it. */
  quantiles: number[];
}

export interface Category {
  value: Value;
  count: number;
}

export interface FieldStats extends Field, Partial<NumberStats> {
  /** Features that have a value. */
  count: number;
  distinct: number;
  /** The `MAX_CATEGORIES` commonest values, commonest first. Absent for numbers that have more. */
  categories?: Category[];
}

/** Describes the features that a selection matches, and the fields that it names. */
export interface Stats {
  /** All the rest comes from a sample of the rows, with its counts scaled up. */
  estimated?: true;
  featureCount: number;
  /** The extent of the whole layer, whatever the filter; null if it is empty. */
  bounds: Bounds | null;
  kinds: GeometryKind[];
  fields: FieldStats[];
}
