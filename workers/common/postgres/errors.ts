import pg from 'pg';
import { messageOf, UserError } from '../errors.js';

/** What clients may be told, by the start of the SQLSTATE. The server's own words go to the log. */
const REASONS: [prefix: string, reason: string][] = [
  ['57014', 'the query took too long'],
  ['55P03', 'the query waited too long for a lock'],
  ['55000', 'the data is not ready; a materialised view may need a refresh'],
  ['53100', 'the database is full'],
  ['53', 'the database is out of connections or memory'],
  ['57', 'the database is starting or stopping'],
  ['08', 'the connection to the database failed'],
  ['25P03', 'the connection to the database was idle for too long'],
  ['25006', 'the database is read-only here'],
  ['28', 'the database refused the user or the password'],
  ['3D', 'the database does not exist'],
  ['40', 'the query met a conflict in the database'],
  ['42501', 'the database denied permission'],
  ...['42P01', '42703', '3F000'].map((code): [string, string] => [
    code,
    'a table or column is gone from the database',
  ]),
];

/** The database cannot answer now. `detail` is for the log alone; it holds no password. */
export class DatabaseUnavailable extends UserError {
  constructor(
    message: string,
    readonly detail: string,
    /** Whether settings are at fault, so that waiting will not help. */
    readonly isLasting = false,
    readonly sqlState?: string,
  ) {
    super(message, 'unavailable');
  }
}

/** Whether trying again may help. */
export function isPassing(error: unknown): boolean {
  if (error instanceof DatabaseUnavailable) return !error.isLasting;
  return error instanceof UserError && error.fault === 'unavailable';
}

export function isTimeout(error: unknown): boolean {
  return error instanceof DatabaseUnavailable && error.sqlState === '57014';
}

export function sqlStateOf(error: unknown): string | undefined {
  return error instanceof pg.DatabaseError ? error.code : undefined;
}

/** Turns what `pg` threw into `DatabaseUnavailable`, unless the statement itself was at fault. */
export function explain(error: unknown): Error {
  if (error instanceof UserError) return error;
  const state = sqlStateOf(error);
  if (state === 'XX000' && messageOf(error).startsWith('transform:')) {
    const reason = 'a row has coordinates that are impossible in its SRID';
    return new DatabaseUnavailable(reason, messageOf(error), true, state);
  }
  if (state) {
    const reason = REASONS.find(([prefix]) => state.startsWith(prefix))?.[1];
    if (!reason) return error as Error;
    return new DatabaseUnavailable(reason, messageOf(error), /^(28|3|42)/.test(state), state);
  }
  const detail = messageOf(error) || String((error as NodeJS.ErrnoException).code);
  if (/does not support SSL|certificate/i.test(detail)) {
    return new DatabaseUnavailable('no trusted TLS connection to the database', detail, true);
  }
  if (detail.includes('password')) {
    return new DatabaseUnavailable('the database wants a password', 'none was given', true);
  }
  return new DatabaseUnavailable('the database cannot be reached', detail);
}

/** One line for the operator. */
export function detailOf(error: unknown): string {
  const detail = error instanceof DatabaseUnavailable ? ` (${error.detail})` : '';
  return messageOf(error) + detail;
}
