/**
 * Decides which of a live layer's snapshots to merge. Each is kept heavier than all newer ones
 * together. So sizes double, the list stays short, and a feature is copied a logarithmic number of times.
 */
import { FULL_SNAPSHOT_BYTES } from '../../workers/common/live/tasks.js';

export interface Weighed {
  /** Bytes, less the share of retired features. */
  weight: number;
  /** The share of its features that are retired. */
  waste: number;
  /** Whether a merge is already at work on it. */
  busy: boolean;
}

/** Retired features cost memory and slow the cut. */
const MAX_WASTE = 0.3;
/** A write rebuilds at most this much besides its own features, so its cost has a bound. */
const MAX_ABSORBED_BYTES = 16_384;
/** Rebuilding one this small costs about what keeping it apart does. */
const ALWAYS_ABSORBED_BYTES = 2048;

/** How many of the newest snapshots a write should take into its own. */
export function countToAbsorb(list: readonly Weighed[], newBytes: number): number {
  let absorbed = 0;
  let start = list.length;
  for (; start > 0; start--) {
    const { weight, busy } = list[start - 1];
    const isLight = weight <= Math.max(absorbed + newBytes, ALWAYS_ABSORBED_BYTES);
    if (busy || !isLight || absorbed + weight > MAX_ABSORBED_BYTES) break;
    absorbed += weight;
  }
  return list.length - start;
}

/** The range of snapshots to merge in the background now, if any. */
export function planMerge(list: readonly Weighed[]): [start: number, end: number] | undefined {
  let start: number | undefined;
  let newer = 0;
  for (let index = list.length - 1; index >= 0 && !list[index].busy; index--) {
    const { weight, waste } = list[index];
    if (newer + weight > FULL_SNAPSHOT_BYTES) break;
    // What is lighter is left for the next write to absorb.
    const isOutgrown = weight <= newer && weight + newer > 2 * MAX_ABSORBED_BYTES;
    if (isOutgrown || (waste > MAX_WASTE && weight > MAX_ABSORBED_BYTES)) start = index;
    newer += weight;
  }
  if (start !== undefined) return [start, list.length];
  // Behind a running merge or a full snapshot, one can still be rid of its retired features.
  const wasteful = list.findIndex(
    ({ weight, waste, busy }) =>
      !busy && waste > MAX_WASTE && weight / (1 - waste) > 2 * MAX_ABSORBED_BYTES,
  );
  return wasteful < 0 ? undefined : [wasteful, wasteful + 1];
}
