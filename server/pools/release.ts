import { setTimeout as sleep } from 'node:timers/promises';
import { collectGarbage } from '../../workers/common/collect.js';
import type { Thread } from './thread.js';

/** Lets the caller's own references go out of scope first. */
const MIN_DELAY_MS = 20;
/** A collection stops the request thread, so a stream of releases is spread out. */
const INTERVAL_MS = 1000;

/** Makes `release()`: calls that come before the next collection share it. */
export function createReleaser(threads: () => Thread[]): () => Promise<void> {
  let next: Promise<void> | undefined;
  let last = -Infinity;

  async function release(): Promise<void> {
    await sleep(Math.max(MIN_DELAY_MS, last + INTERVAL_MS - performance.now()));
    next = undefined;
    last = performance.now();
    collectGarbage();
    await Promise.all(threads().map((thread) => thread.release()));
  }

  return () => (next ??= release());
}
