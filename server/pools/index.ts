import { clamp } from '../../workers/common/numbers.js';
import type { CutTasks, DiskTasks, LoadTasks } from '../../workers/protocol.js';
import { cpuCount } from './cpus.js';
import { PinnedPool } from './pinned.js';
import { ThreadPool } from './pool.js';
import { DEFAULT_QUEUE_LIMITS } from './queue.js';
import { createReleaser } from './release.js';
import { RemotePool } from './remote.js';

export type { Pool, RunOptions } from './call.js';
export { cpuCount } from './cpus.js';
export { OverloadError } from './queue.js';
export { Scheduler } from './scheduler.js';

export interface PoolSettings {
  /** The size of the cut pool; the CPU count if absent. */
  workers?: number;
  /** How many requests may wait for a worker. */
  maxQueue?: number;
  /** How long one may wait. */
  maxWaitMs?: number;
  /** How long a cut may take. */
  deadlineMs?: number;
}

export interface Pools {
  /** Tiles and feature queries. */
  cut: ThreadPool<CutTasks>;
  /** Reading files, and any other building that may take long. */
  load: ThreadPool<LoadTasks>;
  /** The same tasks on other threads, for what a client waits for: no load holds them up. */
  write: ThreadPool<LoadTasks>;
  /** Blocking libraries. */
  disk: PinnedPool<DiskTasks>;
  /** Archives behind a URL. */
  remote: RemotePool;
  /** Frees the snapshots that nothing refers to any more. Call it after dropping one. */
  release(): Promise<void>;
  close(): Promise<void>;
}

const threadFile = (name: string): URL =>
  new URL(`../../workers/threads/${name}.js`, import.meta.url);

export function createPools({
  workers = cpuCount(),
  maxQueue = DEFAULT_QUEUE_LIMITS.maxLength,
  maxWaitMs = DEFAULT_QUEUE_LIMITS.maxWaitMs,
  deadlineMs = 10_000,
}: PoolSettings = {}): Pools {
  const limits = { maxLength: maxQueue, maxWaitMs };
  const cut = new ThreadPool<CutTasks>({
    file: threadFile('cut'),
    size: workers,
    batching: true,
    heapMb: 1024,
    limits,
    deadlineMs,
  });
  const load = new ThreadPool<LoadTasks>({
    file: threadFile('load'),
    size: clamp(cpuCount(), 2, 4),
    idleMs: 2000,
  });
  const write = new ThreadPool<LoadTasks>({ file: threadFile('load'), size: 2, idleMs: 60_000 });
  const disk = new PinnedPool<DiskTasks>({ file: threadFile('disk'), size: 3, limits });
  const remote = new RemotePool(threadFile('remote'));
  const all = [cut, load, write, ...disk.members];

  return {
    cut,
    load,
    write,
    disk,
    remote,
    release: createReleaser(cut, all),
    close: async () => void (await Promise.all([...all, remote].map((pool) => pool.close()))),
  };
}
