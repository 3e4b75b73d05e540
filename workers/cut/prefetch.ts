import { FEATURE, PART, type Sections, VERTEX } from '../snapshot/layout.js';
import type { Scan } from './request.js';

/** Keeps the reads below from being optimised away. */
const sink = new Float64Array(3);

// The features of a tile lie all over the snapshot, and writing one is a chain of cache misses.
// Reading the start of each chain in a short loop first lets the processor wait for many at once.

export function prefetchParts(
  { view, firstPart }: Scan,
  keys: Int32Array,
  from: number,
  to: number,
): void {
  const { parts, vertices } = view.sections;
  for (let i = from; i < to; i++) {
    const record = ((keys[i] >> 1) - firstPart) * PART.stride;
    sink[0] = vertices[parts[record + PART.firstVertex] * VERTEX.stride];
    prefetchFeature(view.sections, parts[record + PART.feature]);
  }
}

export function prefetchFeature({ features, tags, ids }: Sections, feature: number): void {
  const firstTag = features[feature * FEATURE.stride + FEATURE.firstTag];
  const endTag = features[(feature + 1) * FEATURE.stride + FEATURE.firstTag];
  sink[1] = ids[feature];
  if (firstTag < endTag) sink[2] = tags[firstTag] ^ tags[endTag - 1];
}
