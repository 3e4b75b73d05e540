/** What reading GeoPackages and MBTiles shares: both are SQLite files that belong to somebody else. */
import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import Database from 'libsql';

const WRITE_VERSION_AT = 18;
const WAL_MODE = 2;

/** `header` is the start of the file. */
export function openReadOnly(
  path: string,
  header: Uint8Array,
  lockWaitMs: number,
): Database.Database {
  // With no writer at work, this keeps SQLite from leaving -wal and -shm files in the user's folder.
  const isIdle = header[WRITE_VERSION_AT] === WAL_MODE && !existsSync(`${path}-wal`);
  const url = `${pathToFileURL(path).href}?${isIdle ? 'immutable=1' : 'mode=ro'}`;
  return new Database(url, { timeout: lockWaitMs });
}

export function isLocked(error: unknown): boolean {
  return error instanceof Error && /\blocked\b|\bbusy\b/i.test(error.message);
}
