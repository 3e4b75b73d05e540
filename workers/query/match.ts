import type { Filter } from '../common/filter/tree.js';
import type { Value } from '../common/layer.js';
import { compileFilter, TRUE } from './evaluate.js';

type Properties = Record<string, unknown>;

/** Tests properties as they were read, by the values that they will have once published. */
export function matchProperties(filter: Filter): (properties: Properties) => boolean {
  const test = compileFilter<Properties>(filter, {
    field: (name) => (properties) =>
      Object.hasOwn(properties, name) ? toValue(properties[name]) : undefined,
  });
  return (properties) => test(properties) === TRUE;
}

function toValue(raw: unknown): Value | undefined {
  if (raw === null || raw === undefined) return undefined;
  if (typeof raw === 'bigint') return Number.isSafeInteger(Number(raw)) ? Number(raw) : `${raw}`;
  if (raw instanceof Date) return raw.toJSON();
  return typeof raw === 'object' ? JSON.stringify(raw) : (raw as Value);
}
