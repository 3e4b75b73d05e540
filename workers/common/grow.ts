import { UserError } from './errors.js';

export type NumberArray = Uint8Array | Int32Array | Uint32Array | Float32Array | Float64Array;

/** Array buffers escape a thread's heap limit, so scratch space has a limit of its own. */
const MAX_SCRATCH_BYTES = 2 ** 30;

/** The array itself if it has room for `length` elements, or else a longer copy. */
export function withRoom<T extends NumberArray>(
  array: T,
  length: number,
  maxBytes = MAX_SCRATCH_BYTES,
): T {
  return length <= array.length ? array : grown(array, length, maxBytes);
}

function grown<T extends NumberArray>(array: T, length: number, maxBytes: number): T {
  const maxLength = Math.floor(maxBytes / array.BYTES_PER_ELEMENT);
  if (length > maxLength) {
    const limit = Math.round(maxBytes / 2 ** 20);
    throw new UserError(`the data needs more than ${limit} MiB in one piece`, 'too-large');
  }
  const Type = array.constructor as new (length: number) => T;
  const longer = new Type(Math.min(Math.max(length, array.length * 2), maxLength));
  longer.set(array);
  return longer;
}
