import { setTimeout as sleep } from 'node:timers/promises';

/** For loops in the background: it does not keep the process alive. */
export function pause(ms: number): Promise<void> {
  return sleep(ms, undefined, { ref: false });
}
