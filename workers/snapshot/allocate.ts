/**
 * glibc returns a freed block to the system for certain only if it is over 32 MiB. Smaller ones stay
 * with the process, which then grows with each reload. So a large array of a snapshot or its builder
 * asks for that much at least: pages that are never touched take no memory.
 */
import { type NumberArray, withRoom } from '../common/grow.js';
import { MAX_SNAPSHOT_BYTES } from './layout.js';

/** V8 counts all that is asked for, and collects the more often. */
const LARGE_BYTES = 2 ** 22;
const RETURNED_BYTES = 2 ** 25 + 2 ** 16;

export function bytesToAskFor(bytes: number): number {
  return bytes > LARGE_BYTES ? Math.max(bytes, RETURNED_BYTES) : bytes;
}

export function allocate<T>(
  Type: { new (buffer: ArrayBuffer, offset: number, length: number): T; BYTES_PER_ELEMENT: number },
  length: number,
): T {
  return new Type(new ArrayBuffer(bytesToAskFor(length * Type.BYTES_PER_ELEMENT)), 0, length);
}

/** `withRoom` for the arrays that grow with a layer. */
export function withLayerRoom<T extends NumberArray>(
  array: T,
  length: number,
  maxBytes = MAX_SNAPSHOT_BYTES,
): T {
  if (length <= array.length) return array;
  const { BYTES_PER_ELEMENT } = array;
  return withRoom(array, bytesToAskFor(length * BYTES_PER_ELEMENT) / BYTES_PER_ELEMENT, maxBytes);
}
