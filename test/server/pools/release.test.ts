import { expect, it } from 'vitest';
import { createReleaser } from '../../../dist/server/pools/release.js';
import { createGate, startPool, until } from './fixtures.js';

const SIZE = 200 * 2 ** 20;

/** Sends a large shared buffer through the threads, and keeps no reference to it. */
function useSharedBuffer(pool) {
  const cells = new Int32Array(new SharedArrayBuffer(SIZE)).fill(1);
  return Promise.all(Array.from({ length: 50 }, () => pool.run('count', cells)));
}

const hasFallenFrom = (peak) => () => process.memoryUsage.rss() < peak - SIZE * 0.75;

it('frees a shared buffer that idle threads have seen, and coalesces calls', async () => {
  const pool = startPool({ size: 2 });
  const release = createReleaser(pool, [pool]);
  await useSharedBuffer(pool);
  const peak = process.memoryUsage.rss();
  expect(release()).toBe(release());
  await until(hasFallenFrom(peak));
});

it('frees a buffer that queued calls still held when it was released', async () => {
  const pool = startPool();
  const release = createReleaser(pool, [pool]);
  const gate = createGate();
  const slow = pool.run('wait', gate.cells);
  await gate.reached();
  const used = useSharedBuffer(pool);
  const peak = process.memoryUsage.rss();
  const released = release();
  await until(() => Boolean(pool.threads[0].releasing));
  gate.open();
  await Promise.all([slow, used, released]);
  await until(hasFallenFrom(peak));
});
