import { UserError } from '../common/errors.js';

const MIB = 2 ** 20;

/** One feature, row or record, as it stands in the file. */
export const MAX_FEATURE_BYTES = 256 * MIB;

/** Of objects and arrays in a feature, and of geometries in a geometry. */
export const MAX_NESTING = 100;

export function tooLarge(what: string, limit: number, mend: string): UserError {
  return new UserError(`${what} is larger than ${limit / MIB} MiB; ${mend}`, 'too-large');
}

export function featureTooLarge(): UserError {
  return tooLarge('one feature', MAX_FEATURE_BYTES, 'split it, or check the file for damage');
}

export function tooDeep(): UserError {
  return new UserError(`values are nested more than ${MAX_NESTING} deep; flatten them`);
}
