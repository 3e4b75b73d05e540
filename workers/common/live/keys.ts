import type { FeatureId } from '../layer.js';

const MAX_KEY_LENGTH = 256;

/** Why no feature can have this key, if none can. Every key must be fit for a URL's path. */
export function faultOfKey(key: string): string | undefined {
  if (key.length > MAX_KEY_LENGTH) return `an id may have ${MAX_KEY_LENGTH} characters at most`;
  if (!/^\.{0,2}$|[\p{Cc}\p{Cs}]/u.test(key)) return undefined;
  return 'an id cannot be empty, "." or "..", or hold a control character or half a surrogate pair';
}

/** The number that has this key, if one does. */
export function numberWithKey(key: string): number | undefined {
  const number = Number(key);
  return Number.isFinite(number) && String(number) === key ? number : undefined;
}

/** The id of a feature that is known only by its URL. */
export function idOfKey(key: string): FeatureId {
  const number = numberWithKey(key);
  return Number.isSafeInteger(number) ? number! : key;
}
