import { withRoom } from '../common/grow.js';

/** Below this the built-in sort is faster; above, its mispredicted comparisons cost more. */
const LEAST_FOR_RADIX = 128;
const DIGITS = 256;

const starts = new Int32Array(DIGITS);
let spare = new Int32Array(1024);

/** Sorts integers that are not negative. The result may lie in scratch memory rather than in place. */
export function sortKeys(keys: Int32Array): Int32Array {
  const { length } = keys;
  if (length < LEAST_FOR_RADIX) return keys.sort();
  spare = withRoom(spare, length);
  let from = keys;
  let to: Int32Array = spare.subarray(0, length);
  let varyingBits = 0;
  for (let i = 0; i < length; i++) varyingBits |= keys[i] ^ keys[0];

  for (let shift = 0; shift < 32 && varyingBits >> shift !== 0; shift += 8) {
    starts.fill(0);
    for (let i = 0; i < length; i++) starts[(from[i] >> shift) & (DIGITS - 1)]++;
    for (let digit = 0, sum = 0; digit < DIGITS; digit++) {
      const count = starts[digit];
      starts[digit] = sum;
      sum += count;
    }
    for (let i = 0; i < length; i++) to[starts[(from[i] >> shift) & (DIGITS - 1)]++] = from[i];
    [from, to] = [to, from];
  }
  return from;
}
