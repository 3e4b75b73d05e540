import { collectInSteps } from '../../workers/common/collect.js';
import { pause } from '../pause.js';
import type { Thread } from './thread.js';

/** Lets the caller's own references go out of scope first. */
const MIN_DELAY_MS = 20;
/** Between collections, however often a release is asked for. */
const INTERVAL_MS = 1000;

interface Holder {
  threads: Thread[];
  holdsCallFrom(moment: number): boolean;
}

/**
 * Makes `release()`, which has every thread collect. Calls that come before the next collection
 * share it. Its timers do not keep the process alive.
 */
export function createReleaser(cut: Holder, pools: Holder[]): () => Promise<void> {
  let next: Promise<void> | undefined;
  let last = -Infinity;
  let askedAt = 0;
  let repeating = false;

  const schedule = (): Promise<void> => (next ??= collectEverywhere());

  async function collectEverywhere(): Promise<void> {
    await pause(Math.max(MIN_DELAY_MS, last + INTERVAL_MS - performance.now()));
    next = undefined;
    last = performance.now();
    if (!repeating && cut.holdsCallFrom(askedAt)) void repeatAfter(askedAt);
    const threads = pools.flatMap((pool) => pool.threads);
    await Promise.all([collectInSteps(), ...threads.map((thread) => thread.release())]);
  }

  /** Cuts that were queued before a snapshot was dropped still hold it, and will open it again. */
  async function repeatAfter(moment: number): Promise<void> {
    repeating = true;
    while (cut.holdsCallFrom(moment)) await pause(INTERVAL_MS / 4);
    repeating = false;
    await schedule();
  }

  return () => {
    askedAt = performance.now();
    return schedule();
  };
}
