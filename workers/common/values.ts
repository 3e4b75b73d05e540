import type { FeatureId, FieldType, Value } from './layer.js';

/** Whether a property reaches tiles as JSON text. */
export function isNested(property: unknown): boolean {
  return typeof property === 'object' && property !== null && !(property instanceof Date);
}

/** A property as tiles and filters see it, or undefined if it is left out. */
export function toValue(property: unknown): Value | undefined {
  switch (typeof property) {
    case 'string':
    case 'number':
    case 'boolean':
      return property;
    case 'bigint':
      return Number.isSafeInteger(Number(property)) ? Number(property) : String(property);
    case 'object':
      if (property === null) return undefined;
      if (property instanceof Date) return property.toJSON() ?? undefined;
      return JSON.stringify(property, (_key, inner: unknown) =>
        typeof inner === 'bigint' ? toValue(inner) : inner,
      );
    default:
      return undefined;
  }
}

export function toFeatureId(id: unknown): FeatureId | undefined {
  const value = toValue(id);
  return typeof value === 'boolean' ? String(value) : value;
}

/** Whether an id can be a feature's id in MVT. */
export function isWholeId(id: unknown): id is number {
  return Number.isSafeInteger(id) && (id as number) >= 0;
}

export function fieldTypeOf(value: Value): FieldType {
  if (typeof value === 'string') return 'String';
  return typeof value === 'number' ? 'Number' : 'Boolean';
}
