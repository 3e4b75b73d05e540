import type { Filter, Operand } from '../../../../workers/common/filter/tree.js';
import type { Column } from '../relation.js';

const ISO_INSTANT = /^(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)(?:(\.\d*[1-9])0*|\.0+)?Z?$/;
const ENDINGS: Partial<Record<string, string>> = { timestamp: '', timestamptz: '+00' };

/**
 * Timestamps are published as PostgreSQL writes them, with a space where ISO 8601 has a T. This
 * spells the instants that a filter compares with them in the same way, so that text order holds.
 */
export function withPostgresTimes(filter: Filter, columns: readonly Column[]): Filter {
  const against = (other: Operand, operand: Operand): Operand => {
    if (other.type !== 'field' || operand.type !== 'literal') return operand;
    const ending = ENDINGS[columns.find(({ name }) => name === other.name)?.type ?? ''];
    if (ending === undefined || typeof operand.value !== 'string') return operand;
    return { ...operand, value: operand.value.replace(ISO_INSTANT, `$1 $2$3${ending}`) };
  };
  switch (filter.type) {
    case 'and':
    case 'or':
      return { ...filter, terms: filter.terms.map((term) => withPostgresTimes(term, columns)) };
    case 'not':
      return { ...filter, term: withPostgresTimes(filter.term, columns) };
    case 'compare': {
      const { left, right } = filter;
      return { ...filter, left: against(right, left), right: against(left, right) };
    }
    case 'between': {
      const { operand, low, high } = filter;
      return { ...filter, low: against(operand, low), high: against(operand, high) };
    }
    case 'in':
      return { ...filter, list: filter.list.map((item) => against(filter.operand, item)) };
    default:
      return filter;
  }
}
