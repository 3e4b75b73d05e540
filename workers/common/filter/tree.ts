import type { Value } from '../layer.js';

export type Comparison = '=' | '<>' | '<' | '<=' | '>' | '>=';

export type Operand =
  | { type: 'field'; name: string; at: number }
  | { type: 'literal'; value: Value }
  | { type: 'casei'; operand: Operand };

/**
 * A parsed CQL2 expression: plain data that crosses threads and that SQL can be written from.
 * `NOT IN`, `NOT LIKE`, `NOT BETWEEN` and `IS NOT NULL` are a `not` around the plain form.
 */
export type Filter =
  | { type: 'and' | 'or'; terms: Filter[] }
  | { type: 'not'; term: Filter }
  | { type: 'compare'; operator: Comparison; left: Operand; right: Operand }
  | { type: 'between'; operand: Operand; low: Operand; high: Operand }
  | { type: 'in'; operand: Operand; list: Operand[] }
  | { type: 'like'; operand: Operand; pattern: Operand }
  | { type: 'isNull'; operand: Operand }
  | { type: 'constant'; value: boolean };

/** Which features and which of their properties a request wants; all of them by default. */
export interface Selection {
  filter?: Filter;
  fields?: readonly string[];
}
