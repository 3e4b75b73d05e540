import type { Comparison, Filter, Operand } from '../../../../workers/common/filter/tree.js';
import { comparesTimes } from '../../../../workers/common/filter/fields.js';
import { allOf, anyOf, joined, type Sql, sql, trusted } from '../../../postgres/sql.js';
import { instantOf, sortableByTime } from './instants.js';

const TYPES = ['string', 'number', 'boolean'] as const;

/** A value as an expression for each type that it may have. In any row, all but one are NULL. */
export type Typed = Partial<Record<(typeof TYPES)[number], Sql>>;

/** A timestamp column also offers itself, so that its index can serve a comparison of times. */
export type Comparable = Typed & { instant?: Sql };

export interface FilterScope {
  /** A field that is unknown or hidden has no type. */
  field(name: string): Comparable;
  /** A collation that knows the case of all letters. */
  caseCollation: Sql;
}

const UNKNOWN = sql`NULL::boolean`;

/** A condition with the meaning that `Filter` states. */
export function filterSql(filter: Filter, scope: FilterScope): Sql {
  const compare = (left: Operand, operator: Comparison, right: Operand): Sql =>
    comparesTimes(filter)
      ? timeComparison(left, operator, right, scope)
      : comparison(
          typed(left, scope),
          operator,
          typed(right, scope),
          isLookup(left, operator, right),
        );

  switch (filter.type) {
    case 'constant':
      return filter.value ? sql`true` : sql`false`;
    case 'and':
      return allOf(filter.terms.map((term) => filterSql(term, scope)));
    case 'or':
      return anyOf(filter.terms.map((term) => filterSql(term, scope)));
    case 'not':
      return sql`(NOT ${filterSql(filter.term, scope)})`;
    case 'compare':
      return compare(filter.left, filter.operator, filter.right);
    case 'between':
      return allOf([
        compare(filter.operand, '>=', filter.low),
        compare(filter.operand, '<=', filter.high),
      ]);
    case 'in':
      return anyOf(filter.list.map((item) => compare(filter.operand, '=', item)));
    case 'like': {
      const text = typed(filter.operand, scope).string;
      const pattern = typed(filter.pattern, scope).string;
      return text && pattern ? sql`(${text} COLLATE "C" LIKE ${pattern})` : UNKNOWN;
    }
    case 'isNull':
      return allOf(Object.values(typed(filter.operand, scope)).map((is) => sql`${is} IS NULL`));
  }
}

/** Equality with a literal needs no collation, and without one it can use the column's index. */
function isLookup(left: Operand, operator: Comparison, right: Operand): boolean {
  return operator === '=' && (left.type === 'literal' || right.type === 'literal');
}

function timeComparison(
  left: Operand,
  operator: Comparison,
  right: Operand,
  scope: FilterScope,
): Sql {
  const [a, b] = [typed(left, scope), typed(right, scope)];
  if (a.instant && b.instant) return sql`(${a.instant} ${trusted(operator)} ${b.instant})`;
  const byTime = (it: Typed): Typed => ({ ...it, string: it.string && sortableByTime(it.string) });
  return comparison(byTime(a), operator, byTime(b), false);
}

function comparison(a: Typed, operator: Comparison, b: Typed, isLookup: boolean): Sql {
  const tests = TYPES.filter((type) => a[type] && b[type]).map((type) => {
    const collation = trusted(type === 'string' && !isLookup ? 'COLLATE "C"' : '');
    return sql`(${a[type]} ${collation} ${trusted(operator)} ${b[type]})`;
  });
  return tests.length > 1 ? sql`coalesce(${joined(tests)})` : (tests[0] ?? UNKNOWN);
}

function typed(operand: Operand, scope: FilterScope): Comparable {
  if (operand.type === 'field') return scope.field(operand.name);
  if (operand.type === 'casei') {
    const text = typed(operand.operand, scope).string;
    if (!text) return {};
    return { string: sql`(upper(lower(${text} COLLATE ${scope.caseCollation})) COLLATE "C")` };
  }
  const { value } = operand;
  if (typeof value === 'string') {
    const string = sql`${value}::text`;
    return operand.isInstant ? { string, instant: sql`(SELECT ${instantOf(string)})` } : { string };
  }
  if (typeof value === 'boolean') return { boolean: sql`${value}::boolean` };
  return { number: Number.isSafeInteger(value) ? sql`${value}::int8` : sql`${value}::float8` };
}
