import { closeSync, existsSync, fsyncSync, mkdirSync, openSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import Database from 'libsql';
import { UserError } from '../../common/errors.js';
import { APPLICATION_ID, DATABASE_FILE, FORMAT_VERSION, LOCK_FILE, SCHEMA } from './schema.js';

export type Parameter = string | number | null;

/** One thread's connection to a state folder's database. */
export class Connection {
  private readonly database: Database.Database;
  private readonly statements = new Map<string, Database.Statement>();

  constructor(path: string) {
    this.database = new Database(path, { timeout: 10_000 });
  }

  execute(sql: string): void {
    this.database.exec(sql);
  }

  run(sql: string, parameters: Parameter[]): void {
    this.prepared(sql).run(parameters);
  }

  row<Row extends unknown[]>(sql: string, parameters: Parameter[] = []): Row | undefined {
    return this.prepared(sql).get(parameters) as Row | undefined;
  }

  rows<Row extends unknown[]>(sql: string, parameters: Parameter[] = []): Iterable<Row> {
    return this.prepared(sql).iterate(parameters) as Iterable<Row>;
  }

  transaction<T>(mode: 'DEFERRED' | 'IMMEDIATE', work: () => T): T {
    this.execute(`BEGIN ${mode}`);
    try {
      const result = work();
      this.execute('COMMIT');
      return result;
    } finally {
      // After some errors, a full disk among them, SQLite has already rolled back.
      if (this.database.inTransaction) this.execute('ROLLBACK');
    }
  }

  close(): void {
    this.statements.clear();
    this.database.close();
  }

  private prepared(sql: string): Database.Statement {
    let statement = this.statements.get(sql);
    if (!statement) {
      statement = this.database.prepare(sql);
      if (statement.reader) statement.raw();
      this.statements.set(sql, statement);
    }
    return statement;
  }
}

/** The folders that this thread holds. The system frees the locks if the process is killed. */
const held = new Map<string, { connection: Connection; lock: Database.Database }>();

export function hasDatabase(folder: string): boolean {
  return existsSync(join(folder, DATABASE_FILE));
}

/** The first call takes the folder for this process, and makes it if need be. */
export function connectionTo(folder: string): Connection {
  return held.get(folder)?.connection ?? claim(folder);
}

export function release(folder: string): void {
  const { connection, lock } = held.get(folder) ?? {};
  held.delete(folder);
  try {
    // libsql closes a file only once its statements are collected, too late for a checkpoint.
    connection?.execute('PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)');
  } catch {
    // On a full disk the log stays, and the next start reads it.
  }
  connection?.close();
  lock?.close();
}

function claim(folder: string): Connection {
  const path = join(folder, DATABASE_FILE);
  if (hasDatabase(folder)) checkFormat(path);
  else makeFolder(folder);

  const lock = takeLock(folder);
  try {
    const connection = new Connection(path);
    // An update writes a whole page twice, so pages are small.
    connection.execute(`
      PRAGMA page_size = 2048;
      PRAGMA wal_autocheckpoint = 3000;
      PRAGMA journal_mode = WAL;
      PRAGMA synchronous = FULL;
      PRAGMA fullfsync = ON;
      PRAGMA cache_size = -32000;
      PRAGMA journal_size_limit = ${32 * 2 ** 20};
    `);
    if (formatOf(connection).isBlank) {
      connection.transaction('IMMEDIATE', () => connection.execute(SCHEMA));
    }
    held.set(folder, { connection, lock });
    return connection;
  } catch (error) {
    lock.close();
    throw error;
  }
}

function makeFolder(folder: string): void {
  const firstMade = mkdirSync(folder, { recursive: true });
  if (firstMade === undefined || process.platform === 'win32') return;
  // A new folder survives a power cut only once its parent is synced.
  for (let made = folder; made !== dirname(firstMade); made = dirname(made)) {
    const parent = openSync(dirname(made), 'r');
    fsyncSync(parent);
    closeSync(parent);
  }
}

/** The lock is a file of its own so that other programs can read the database, to back it up. */
function takeLock(folder: string): Database.Database {
  const lock = new Database(join(folder, LOCK_FILE));
  try {
    lock.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
    return lock;
  } catch (error) {
    lock.close();
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
    throw new UserError(
      'the state folder is in use by another Tilewright process: stop that one, give this one ' +
        'its own --state, or share live layers with --state postgresql://…',
      'conflict',
    );
  }
}

function checkFormat(path: string): void {
  const connection = new Connection(`${pathToFileURL(path).href}?mode=ro`);
  try {
    const { application, version, isBlank } = formatOf(connection);
    if (isBlank) return;
    if (application !== APPLICATION_ID) {
      throw new UserError(
        `${DATABASE_FILE} in the state folder was not made by Tilewright: choose another --state`,
        'conflict',
      );
    }
    if (version > FORMAT_VERSION) {
      throw new UserError(
        `the state folder has format ${version} and this release reads up to ${FORMAT_VERSION}: ` +
          'upgrade Tilewright; nothing was changed',
        'conflict',
      );
    }
  } finally {
    connection.close();
  }
}

function formatOf(connection: Connection): {
  application: number;
  version: number;
  isBlank: boolean;
} {
  const [application, version, tables] = connection.row<number[]>(`
    SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
    FROM pragma_application_id, pragma_user_version`)!;
  return { application, version, isBlank: application === 0 && version === 0 && tables === 0 };
}
