import type { Value } from '../common/layer.js';

const TIMESTAMP = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(\.\d+)?(?:Z|([+-]\d\d):?(\d\d)?)?$/;

/**
 * Spells a timestamp so that text order is time order: in UTC, with no zone and no closing zeros.
 * Any other value stays as it is.
 */
export function toSortableInstant<T extends Value | undefined>(value: T): T | string {
  const match = typeof value === 'string' && TIMESTAMP.exec(value);
  if (!match) return value;
  const [, day, time, fraction = '', hours = '+00', minutes = '00'] = match;
  const utc = new Date(`${day}T${time}${hours}:${minutes}`).toJSON() as string | null;
  return utc ? utc.slice(0, -'.000Z'.length) + fraction.slice(0, 10).replace(/\.?0*$/, '') : value;
}
