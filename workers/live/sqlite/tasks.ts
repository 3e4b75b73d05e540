/** The disk pool's side of the SQLite store. */
import { messageOf, UserError } from '../../common/errors.js';
import type { Changes, Lines, WriteGroup } from '../../common/live/write.js';
import { connectionTo, hasDatabase, release } from './connection.js';
import { layerNames, readFeatures, readLayer } from './read.js';
import { commit, type Committed } from './write.js';

interface Place {
  /** Absolute. */
  folder: string;
}

/** Takes the folder and lists its layers. Without `create`, leaves alone one that has no database. */
export function openState({ folder, create }: Place & { create: boolean }): string[] | undefined {
  if (!create && !hasDatabase(folder)) return undefined;
  return explained(() => layerNames(connectionTo(folder)));
}

export function closeState({ folder }: Place): void {
  release(folder);
}

export function commitWrites({ folder, group }: Place & { group: WriteGroup }): Committed {
  return explained(() => commit(connectionTo(folder), group));
}

export function readStoredLayer({ folder, layer }: Place & { layer: string }): Changes {
  return explained(() => readLayer(connectionTo(folder), layer));
}

export function readStoredFeatures(
  input: Place & { layer: string; keys: readonly string[] },
): Lines {
  return explained(() => readFeatures(connectionTo(input.folder), input.layer, input.keys));
}

const CAUSES: [pattern: RegExp, cause: string][] = [
  [/SQLITE_FULL|ENOSPC|EDQUOT|disk is full/, "the state folder's disk is full"],
  [/SQLITE_IOERR|disk I\/O error/, "the state folder's disk is full or failing"],
  [/SQLITE_BUSY|is locked/, 'another program has locked the database in the state folder'],
  [
    /SQLITE_(CORRUPT|NOTADB)|malformed|not a database/,
    'the database in the state folder is damaged: restore it from a backup',
  ],
  [
    /SQLITE_(READONLY|CANTOPEN)|Unable to open|EACCES|EPERM|EROFS|ENOTDIR|EEXIST|ENOENT/,
    'the state folder cannot be written: point --state at a folder that this user may write to',
  ],
];

/** These messages reach clients, so they name no path. libsql gives only some errors a code. */
function explained<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof UserError) throw error;
    const said = `${(error as { code?: string }).code} ${messageOf(error)}`;
    const known = CAUSES.find(([pattern]) => pattern.test(said));
    throw known ? new UserError(known[1], 'unavailable') : error;
  }
}
