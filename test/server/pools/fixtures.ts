import { onTestFinished, vi } from 'vitest';
import { ThreadPool } from '../../../dist/server/pools/pool.js';

export const file = new URL('./fixture-thread.js', import.meta.url);

export function startPool(options = {}) {
  const pool = new ThreadPool({ file, size: 1, batching: true, ...options });
  onTestFinished(() => pool.close());
  return pool;
}

export const until = (condition) => vi.waitUntil(condition, { timeout: 30_000, interval: 5 });

export const sharedCounter = () => new Int32Array(new SharedArrayBuffer(8));

/** Holds the threads that are given its `cells` until it is opened. */
export function createGate() {
  const cells = sharedCounter();
  return {
    cells,
    reached: (count = 1) => until(() => Atomics.load(cells, 0) >= count),
    open() {
      Atomics.store(cells, 1, 1);
      Atomics.notify(cells, 1);
    },
  };
}

/** The value of a call, or the error that it ends in. */
export const outcome = (call) => call.catch((error) => error);
