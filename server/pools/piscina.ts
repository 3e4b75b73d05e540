import { Piscina } from 'piscina';

const ENTRY = new URL('../../workers/threads/entry.cjs', import.meta.url);

interface Settings {
  /** How many messages the thread may hold at once. */
  capacity: number;
  heapMb?: number;
  workerData?: object;
}

/** Starts one thread, which stays until it is destroyed, and answers with the default export of `file`. */
export function startPiscina<Message, Reply>(
  file: URL,
  { capacity, heapMb, workerData }: Settings,
): Piscina<Message, Reply> {
  return new Piscina({
    filename: ENTRY.href,
    minThreads: 1,
    maxThreads: 1,
    idleTimeout: Infinity,
    concurrentTasksPerWorker: capacity,
    // With atomics, a worker that finds two messages answers the first only after the second.
    atomics: 'disabled',
    recordTiming: false,
    resourceLimits: heapMb ? { maxOldGenerationSizeMb: heapMb } : {},
    workerData: { ...workerData, file: file.href },
  });
}
