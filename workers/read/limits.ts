import { UserError } from '../common/errors.js';

const MIB = 2 ** 20;

/** One feature, row or record, as it stands in the file. */
export const MAX_FEATURE_BYTES = 256 * MIB;

/** Of objects and arrays in a feature, and of geometries in a geometry. */
export const MAX_NESTING = 100;

/** TopoJSON cannot be streamed, and a string ends at 512 MiB. */
export const MAX_WHOLE_TEXT = 500 * MIB;

/** A Parquet row group is unpacked whole. */
export const MAX_ROW_GROUP_BYTES = 2048 * MIB;

export const MAX_DOWNLOAD_BYTES = 16384 * MIB;

/** Real data packs up to about a hundred times, and a file made to waste time a thousand. */
const MAX_PACKING_RATIO = 500;
const ALWAYS_UNPACKED = 512 * MIB;

export function checkUnpackedSize(unpacked: number, packed: number): void {
  if (unpacked <= Math.max(ALWAYS_UNPACKED, packed * MAX_PACKING_RATIO)) return;
  throw new UserError(
    `it unpacks to more than ${MAX_PACKING_RATIO} times its size; if it is sound, unpack it first`,
    'too-large',
  );
}

export function tooLarge(what: string, limit: number, mend: string): UserError {
  return new UserError(`${what} is larger than ${limit / MIB} MiB; ${mend}`, 'too-large');
}

export function featureTooLarge(): UserError {
  return tooLarge('one feature', MAX_FEATURE_BYTES, 'split it, or check the file for damage');
}

export function tooDeep(): UserError {
  return new UserError(`values are nested more than ${MAX_NESTING} deep; flatten them`);
}
