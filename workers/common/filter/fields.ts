import { FilterError } from './error.js';
import { spellName } from './tokens.js';
import type { FieldOperand, Filter, Operand } from './tree.js';

const NAMES_SHOWN = 12;

/** Every mention of a field, in the order of the text. */
export function fieldsIn(node: Filter | Operand): FieldOperand[] {
  switch (node.type) {
    case 'field':
      return [node];
    case 'literal':
    case 'constant':
      return [];
    case 'and':
    case 'or':
      return node.terms.flatMap(fieldsIn);
    case 'not':
      return fieldsIn(node.term);
    case 'compare':
      return [node.left, node.right].flatMap(fieldsIn);
    case 'between':
      return [node.operand, node.low, node.high].flatMap(fieldsIn);
    case 'in':
      return [node.operand, ...node.list].flatMap(fieldsIn);
    case 'casei':
    case 'like':
    case 'isNull':
      return fieldsIn(node.operand);
  }
}

export function comparesTimes(filter: Filter): boolean {
  const isInstant = (operand: Operand): boolean => 'isInstant' in operand;
  if (filter.type === 'compare') return [filter.left, filter.right].some(isInstant);
  if (filter.type === 'between') return [filter.operand, filter.low, filter.high].some(isInstant);
  return filter.type === 'in' && [filter.operand, ...filter.list].some(isInstant);
}

/** Throws at the first field that is not `known`. The message lists those, so pass none that is hidden. */
export function checkFilterFields(filter: Filter, known: ReadonlySet<string>): void {
  const unknown = fieldsIn(filter).find(({ name }) => !known.has(name));
  if (unknown) throw new FilterError(describeUnknownField(unknown.name, known), unknown.at);
}

export function describeUnknownField(name: string, known: ReadonlySet<string>): string {
  const fault = `there is no field ${JSON.stringify(name.slice(0, 80))}`;
  const names = [...known];
  const alike = names.find((other) => other.toLowerCase() === name.toLowerCase());
  if (alike !== undefined) return `${fault}; did you mean ${spellName(alike)}?`;
  if (names.length === 0) return `${fault}; the source has no fields`;
  const shown = names.slice(0, NAMES_SHOWN).map(spellName).join(', ');
  const rest = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
  return `${fault}; the fields are ${shown}${rest}`;
}
