import { stat } from 'node:fs/promises';

interface PartStamp {
  path: string;
  /** Stays while the file is written in place; changes when another is moved over it. */
  identity: string;
  state: string;
}

/** The state on disk of a file and of its side files. That of a missing file is empty. */
export type Stamp = readonly PartStamp[];

const isLog = (path: string): boolean => path.endsWith('-wal');

export function isMissing(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR', 'ELOOP'].includes((error as NodeJS.ErrnoException).code ?? '');
}

/** `paths` starts with the file itself. */
export async function stampOf(paths: readonly string[]): Promise<Stamp> {
  const parts = await Promise.all(paths.map(stampPart));
  return parts[0] ? parts.filter((part) => part !== undefined) : [];
}

async function stampPart(path: string): Promise<PartStamp | undefined> {
  try {
    const { ino, birthtimeMs, size, mtimeMs, ctimeMs } = await stat(path);
    // Merely reading a SQLite file makes an empty log, or moves the ctime of the one there is.
    if (isLog(path) && size === 0) return undefined;
    const state = `${size} ${mtimeMs} ${isLog(path) ? '' : ctimeMs}`;
    return { path, identity: `${ino} ${birthtimeMs}`, state };
  } catch (error) {
    if (isMissing(error)) return undefined;
    // Reading it will fail too, and say why.
    if ((error as NodeJS.ErrnoException).code === 'EACCES')
      return { path, identity: '', state: '' };
    throw error;
  }
}

export function isSame(a: Stamp, b: Stamp): boolean {
  return (
    a.length === b.length &&
    a.every((part, i) => part.identity === b[i].identity && part.state === b[i].state)
  );
}

/**
 * Whether the file may have been half written between two stamps. A lone file that was replaced was
 * whole throughout, and so was a database whose log grew: those are read however often they change.
 */
export function isBeingWritten(earlier: Stamp, later: Stamp): boolean {
  const [a, b] = [earlier, later].map((stamp) => stamp.filter(({ path }) => !isLog(path)));
  const wasReplaced = a.length === 1 && b.length === 1 && a[0].identity !== b[0].identity;
  return !wasReplaced && !isSame(a, b);
}
