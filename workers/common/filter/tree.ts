import type { Value } from '../layer.js';

export type Comparison = '=' | '<>' | '<' | '<=' | '>' | '>=';

export interface FieldOperand {
  type: 'field';
  name: string;
  /** Its place in the filter's text, from 0. */
  at: number;
}

export type Operand =
  | FieldOperand
  | { type: 'literal'; value: Value; isInstant?: true }
  | { type: 'casei'; operand: Operand };

/**
 * A parsed CQL2 expression: plain data that crosses threads and that SQL can be written from.
 * `NOT IN`, `NOT LIKE`, `NOT BETWEEN` and `IS NOT NULL` are a `not` around the plain form.
 *
 * Every back end gives it the same meaning:
 * - Logic has three values, as in SQL, and a feature matches only if the whole is true.
 * - A comparison is unknown if a side is missing or the sides differ in type; nothing is converted.
 *   `between` is `>=` AND `<=`, and `in` is an OR of `=`.
 * - Text is ordered by code point, and false comes before true. Dates are ISO text.
 * - In a condition with a literal that `isInstant`, text that is a timestamp compares as a time.
 * - `casei` is upper(lower(text)), and missing for any other type.
 * - `like` is unknown for all but text. Its pattern is a text literal, perhaps in `casei`, in which
 *   `%` is any run, `_` is one code point, and a backslash makes the next character plain.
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
