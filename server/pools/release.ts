import { constants, type NodeGCPerformanceDetail, PerformanceObserver } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { collectGarbage } from '../../workers/common/collect.js';
import type { Thread } from './thread.js';

/** Lets the caller's own references go out of scope first. */
const MIN_DELAY_MS = 20;
/** Between collections, however often a release is asked for. */
const INTERVAL_MS = 1000;
/** More than the 64 MB of new buffers at which V8 starts to mark. */
const BALLAST_BYTES = 80 * 2 ** 20;
const PATIENCE_MS = 2000;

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

function pause(ms: number): Promise<void> {
  return sleep(ms, undefined, { ref: false });
}

/**
 * A forced collection stops the request thread for as long as it takes to mark a full tile cache.
 * An ordinary buffer exerts the pressure that shared ones lack, and V8 then marks in the
 * background. Nothing touches the buffer, so it takes no memory.
 */
function collectInSteps(): Promise<void> {
  return new Promise((resolve) => {
    let marking = false;
    const finish = (): void => {
      observer.disconnect();
      clearTimeout(impatience);
      resolve();
    };
    const observer = new PerformanceObserver((list) => {
      for (const entry of list.getEntries()) {
        const { kind } = Reflect.get(entry, 'detail') as NodeGCPerformanceDetail;
        if (kind === constants.NODE_PERFORMANCE_GC_INCREMENTAL) marking = true;
        if (kind === constants.NODE_PERFORMANCE_GC_MAJOR && marking) finish();
      }
    });
    const impatience = setTimeout(() => {
      collectGarbage();
      finish();
    }, PATIENCE_MS).unref();
    observer.observe({ entryTypes: ['gc'] });
    new ArrayBuffer(BALLAST_BYTES);
  });
}
