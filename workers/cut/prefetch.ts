import { FEATURE, PART, VERTEX } from '../snapshot/layout.js';
import type { Scan } from './request.js';

/** Keeps the reads below from being optimised away. */
const sink = new Int32Array(1);

/**
 * The parts of a tile lie all over the snapshot, and drawing one is a chain of cache misses. Reading
 * the start of each chain in a short loop first lets the processor wait for many at once.
 */
export function prefetch(
  { view, firstPart }: Scan,
  keys: Int32Array,
  from: number,
  to: number,
): void {
  const { parts, vertices, features, tags, ids } = view.sections;
  let sum = 0;
  for (let i = from; i < to; i++) {
    const record = ((keys[i] >> 1) - firstPart) * PART.stride;
    const feature = parts[record + PART.feature];
    sum ^= vertices[parts[record + PART.firstVertex] * VERTEX.stride] ^ ids[feature];
    const firstTag = features[feature * FEATURE.stride + FEATURE.firstTag];
    const endTag = features[(feature + 1) * FEATURE.stride + FEATURE.firstTag];
    if (firstTag < endTag) sum ^= tags[firstTag] ^ tags[endTag - 1];
  }
  sink[0] = sum;
}
