import { basename, dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FSWatcher } from 'chokidar';
import { messageOf } from '../../../workers/common/errors.js';
import type { Context } from '../../context.js';
import { warnOnce } from '../../log.js';
import { kindOfFile } from './kinds.js';
import { familyOf, isPassedOver, type Scan } from './scan.js';

/** How long a file must lie still to count as written. */
const QUIET_MS = 500;
const POLL_MS = 3000;
/** Polling a large or slow folder takes at most this share of the time. */
const POLL_SHARE = 0.02;

export interface Followed {
  path: string;
  isFolder: boolean;
  scan(): Promise<Scan>;
  /** Acts on what has lain still between two scans, and says whether anything has yet to. */
  update(earlier: Scan, now: Scan): boolean;
}

/**
 * Scans an input whenever it may have changed, until shutdown. Events only wake us, and we poll as
 * well: network drives and Docker's mounts send none, and a swapped link sends the wrong ones.
 */
export async function follow(input: Followed, first: Scan, context: Context): Promise<void> {
  const { closing: signal } = context;
  const warn = warnOnce(context.log);
  const complain = (error: unknown): void =>
    warn(`${input.path}: changes may be noticed late: ${messageOf(error)}`);

  let isDue = false;
  let wake = (): void => {};
  const onEvent = (): void => {
    isDue = true;
    wake();
  };
  signal.addEventListener('abort', onEvent);
  const pause = (): Promise<boolean> => sleep(QUIET_MS, true, { signal }).catch(() => false);

  // Watching can wait until the start is over: the first scan finds what changed meanwhile.
  if (!(await pause())) return;
  let earlier = first;
  let families = familiesOf(first);
  const watcher = await watch(input, (path) => families.has(familyOf(path)));
  watcher.on('all', onEvent).on('ready', onEvent).on('error', complain);

  let pollMs = POLL_MS;
  do {
    if (!isDue) {
      const poll = setTimeout(onEvent, pollMs);
      await new Promise<void>((resolve) => (wake = resolve));
      clearTimeout(poll);
    }
    isDue = false;
    try {
      const startedAt = performance.now();
      const now = await input.scan();
      pollMs = Math.max(POLL_MS, (performance.now() - startedAt) / POLL_SHARE);
      if (!signal.aborted && input.update(earlier, now)) isDue = true;
      earlier = now;
      families = familiesOf(now);
    } catch (error) {
      complain(error);
    }
  } while (await pause());
  await watcher.close();
}

function familiesOf(scan: Scan): Set<string> {
  return new Set([...scan.keys()].map((path) => familyOf(resolve(path))));
}

/** Each file watched takes a handle, so a folder's photos and logs are left out. */
async function watch(
  { path, isFolder }: Followed,
  isBesideData: (path: string) => boolean,
): Promise<FSWatcher> {
  const chokidar = await import('chokidar');
  const target = resolve(path);
  // A file is watched through its folder, which also shows its side files, and its return.
  const root = isFolder ? target : dirname(target);
  const matters = (other: string, isFile?: boolean): boolean => {
    if (other === root) return true;
    if (!isFolder) return familyOf(other) === familyOf(target);
    if (isPassedOver(basename(other))) return false;
    return !isFile || kindOfFile(other) !== undefined || isBesideData(other);
  };
  return chokidar.watch(root, {
    ignoreInitial: true,
    ignorePermissionErrors: true,
    followSymlinks: false,
    depth: isFolder ? undefined : 0,
    ignored: (other, stats) => !matters(resolve(other), stats?.isFile()),
  });
}
