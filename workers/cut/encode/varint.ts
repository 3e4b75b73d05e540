// The caller makes room beforehand, once for a whole feature; `pbf` checks at every number.

/** For whole numbers below 2^31. Returns the position after it. */
export function writeVarint(bytes: Uint8Array, at: number, value: number): number {
  while (value > 0x7f) {
    bytes[at++] = value | 0x80;
    value >>= 7;
  }
  bytes[at] = value;
  return at + 1;
}

/**
 * The same, but it may spoil the byte after the number. It takes no branch between one byte and two,
 * which follow each other at random in tags and geometry.
 */
export function appendVarint(bytes: Uint8Array, at: number, value: number): number {
  if (value > 0x3fff) return writeVarint(bytes, at, value);
  const more = (0x7f - value) >>> 31;
  bytes[at] = value | (more << 7);
  bytes[at + 1] = value >> 7;
  return at + 1 + more;
}

/** For whole numbers up to 2^53. */
export function writeLongVarint(bytes: Uint8Array, at: number, value: number): number {
  for (; value > 0x7fffffff; value = Math.floor(value / 0x80)) bytes[at++] = (value % 0x80) | 0x80;
  return writeVarint(bytes, at, value | 0);
}

export function varintLength(value: number): number {
  return Math.ceil((32 - Math.clz32(value | 1)) / 7);
}

/**
 * Ends a field whose content runs from `start` to `end`, with one byte left free before it for its
 * length. If the length needs more, the content moves up. Returns the position after it.
 */
export function closeField(bytes: Uint8Array, start: number, end: number): number {
  const length = end - start;
  if (length <= 0x7f) {
    bytes[start - 1] = length;
    return end;
  }
  const extra = varintLength(length) - 1;
  bytes.copyWithin(start + extra, start, end);
  writeVarint(bytes, start - 1, length);
  return end + extra;
}
