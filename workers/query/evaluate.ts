import { comparesTimes } from '../common/filter/fields.js';
import type { Comparison, Filter, Operand } from '../common/filter/tree.js';
import type { Value } from '../common/layer.js';
import { toSortableInstant } from './instants.js';
import { compileLike } from './like.js';

/** In this order, AND is the least of its terms, OR the greatest, and NOT is `-truth`. */
const FALSE = -1;
const UNKNOWN = 0;
export const TRUE = 1;

export type Test<Row> = (row: Row) => number;
export type Reader<Row> = (row: Row) => Value | undefined;

/** How a filter gets at the rows that it tests. */
export interface Access<Row> {
  field(name: string): Reader<Row>;
  /** A quicker test for a part of the filter, if there is one. */
  shortcut?(part: Filter): Test<Row> | undefined;
}

/** Turns the tree into closures, with the meaning that `Filter` states. */
export function compileFilter<Row>(filter: Filter, access: Access<Row>): Test<Row> {
  const shortcut = access.shortcut?.(filter);
  if (shortcut) return shortcut;
  const byTime = comparesTimes(filter);
  const read = (operand: Operand): Reader<Row> =>
    byTime ? compileInstant(operand, access) : compileOperand(operand, access);

  switch (filter.type) {
    case 'constant':
      return () => truthOf(filter.value);
    case 'and':
    case 'or': {
      const terms = filter.terms.map((term) => compileFilter(term, access));
      return junction(terms, filter.type === 'and' ? FALSE : TRUE);
    }
    case 'not': {
      const term = compileFilter(filter.term, access);
      return (row) => 0 - term(row);
    }
    case 'compare':
      return comparison(read(filter.left), filter.operator, read(filter.right));
    case 'between': {
      const value = read(filter.operand);
      const atLeast = comparison(value, '>=', read(filter.low));
      return junction([atLeast, comparison(value, '<=', read(filter.high))], FALSE);
    }
    case 'in': {
      const value = read(filter.operand);
      const constants = filter.list.map(constantOf).filter((item) => item !== undefined);
      const others = filter.list.filter((item) => constantOf(item) === undefined);
      const equalities = others.map((item) => comparison(value, '=', read(item)));
      return junction(
        [membership(value, byTime ? constants.map(toSortableInstant) : constants), ...equalities],
        TRUE,
      );
    }
    case 'like': {
      const value = read(filter.operand);
      const isLike = compileLike(String(constantOf(filter.pattern)));
      return (row) => {
        const text = value(row);
        return typeof text === 'string' ? truthOf(isLike(text)) : UNKNOWN;
      };
    }
    case 'isNull': {
      const value = read(filter.operand);
      return (row) => truthOf(value(row) === undefined);
    }
  }
}

function compileOperand<Row>(operand: Operand, access: Access<Row>): Reader<Row> {
  if (operand.type === 'field') return access.field(operand.name);
  const constant = constantOf(operand);
  if (operand.type === 'literal' || constant !== undefined) return () => constant;
  const inner = compileOperand(operand.operand, access);
  return (row) => foldCase(inner(row));
}

function compileInstant<Row>(operand: Operand, access: Access<Row>): Reader<Row> {
  const constant = toSortableInstant(constantOf(operand));
  const read = compileOperand(operand, access);
  return (row) => constant ?? toSortableInstant(read(row));
}

function constantOf(operand: Operand): Value | undefined {
  if (operand.type === 'field') return undefined;
  return operand.type === 'literal' ? operand.value : foldCase(constantOf(operand.operand));
}

/** Either step alone leaves pairs apart, such as ß and SS, or ς and σ. */
function foldCase(value: Value | undefined): string | undefined {
  return typeof value === 'string' ? value.toLowerCase().toUpperCase() : undefined;
}

function truthOf(holds: boolean): number {
  return holds ? TRUE : FALSE;
}

/** One `decisive` term settles it: false for AND, true for OR. */
function junction<Row>(terms: Test<Row>[], decisive: number): Test<Row> {
  if (terms.length === 1) return terms[0];
  return (row) => {
    let result = -decisive;
    for (let index = 0; index < terms.length; index++) {
      const truth = terms[index](row);
      if (truth === decisive) return truth;
      if (truth === UNKNOWN) result = UNKNOWN;
    }
    return result;
  };
}

function membership<Row>(read: Reader<Row>, constants: Value[]): Test<Row> {
  const members = new Set<Value | undefined>(constants);
  const types = [...new Set(constants.map((constant) => typeof constant))];
  return (row) => {
    const value = read(row);
    if (members.has(value)) return TRUE;
    return types.every((type) => type === typeof value) ? FALSE : UNKNOWN;
  };
}

function comparison<Row>(left: Reader<Row>, operator: Comparison, right: Reader<Row>): Test<Row> {
  const ifLess = truthOf(operator.includes('<'));
  const ifEqual = truthOf(operator.includes('='));
  const ifGreater = truthOf(operator.includes('>'));
  return (row) => {
    const a = left(row);
    const b = right(row);
    if (a === undefined || b === undefined || typeof a !== typeof b) return UNKNOWN;
    if (a === b) return ifEqual;
    return ifLess === ifGreater || isLess(a, b) ? ifLess : ifGreater;
  };
}

/** JavaScript orders text by UTF-16 unit, which differs from code points past U+FFFF. */
function isLess(a: Value, b: Value): boolean {
  if (typeof a !== 'string' || typeof b !== 'string') return a < b;
  let at = 0;
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) < (b.codePointAt(at) ?? -1);
}
