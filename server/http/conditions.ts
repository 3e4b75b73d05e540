import type { Request } from 'express';
import { UserError } from '../../workers/common/errors.js';
import type { Condition } from '../../workers/common/live/write.js';

/** A version, perhaps with a hash after it. Weak tags count, as a proxy that compresses weakens all. */
const VERSION_TAG = /^(?:W\/)?"?(\d{1,15})(?:\.[^"]*)?"?$/;

/** What `If-Match` or `If-None-Match` asks of a feature, or of the layer if there is no key. */
export function conditionOf({ headers }: Request, key?: string): Condition | undefined {
  const { 'if-match': match, 'if-none-match': noneMatch } = headers;
  if (noneMatch !== undefined) {
    if (noneMatch === '*' && match === undefined) return { key, expect: 'absent' };
    throw new UserError('a write takes either If-Match or "If-None-Match: *"');
  }
  if (match === undefined) return undefined;
  if (match === '*') return { key, expect: 'present' };
  const versions = match.split(',').flatMap((tag) => VERSION_TAG.exec(tag.trim())?.[1] ?? []);
  return { key, expect: versions.map(Number) };
}

export function conditionFailed({ key, expect }: Condition): UserError {
  const what = key === undefined ? 'the layer' : `the feature "${key}"`;
  const where = key === undefined ? 'its /features' : 'it';
  let message = `${what} is not at the version that If-Match names; read ${where} again for the ETag`;
  if (expect === 'absent') message = `${what} exists already`;
  if (expect === 'present') message = `${what} does not exist`;
  return new UserError(message, 'precondition-failed');
}
