import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process';
import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { findProgram } from './programs.js';

const HOST = '127.0.0.1';
const USER = 'postgres';
const DEBIAN_ROOT = '/usr/lib/postgresql';

const HOW_TO_GET_POSTGIS =
  'install PostgreSQL with PostGIS (Debian: apt-get install postgresql-15-postgis-3)';

/** The folder of `initdb` and `postgres`. Debian keeps them off the PATH. */
export function findPostgres(): string | undefined {
  const versions = existsSync(DEBIAN_ROOT) ? readdirSync(DEBIAN_ROOT) : [];
  const folders = [
    ...(process.env.PATH ?? '').split(delimiter),
    ...versions.sort((a, b) => Number(b) - Number(a)).map((v) => join(DEBIAN_ROOT, v, 'bin')),
  ];
  return folders.find((folder) => ['initdb', 'postgres'].every((p) => existsSync(join(folder, p))));
}

/** For `describe.skipIf`. Under CI=true a missing PostgreSQL is an error. */
export function hasPostgres(): boolean {
  return findProgram('initdb', HOW_TO_GET_POSTGIS, [findPostgres() ?? '']) !== undefined;
}

export interface PostgresOptions {
  /** Server settings, as in postgresql.conf. */
  settings?: Record<string, string>;
  /** Files to put in the data folder, such as `server.key`. */
  files?: Record<string, string>;
}

/** Starts a throwaway cluster on loopback, with PostGIS in the database of its `url`. */
export async function startPostgres(options: PostgresOptions = {}): Promise<Postgres> {
  const programs = findPostgres();
  if (!programs) throw new Error(`initdb was not found: ${HOW_TO_GET_POSTGIS}`);
  const cluster = new Postgres(programs, options);
  try {
    await cluster.create();
  } catch (error) {
    await cluster.close();
    throw error;
  }
  return cluster;
}

export class Postgres {
  readonly host = HOST;
  readonly user = USER;
  readonly password = randomBytes(12).toString('hex');
  port = 0;
  private readonly folder = mkdtempSync(join(tmpdir(), 'tilewright-postgres-'));
  private readonly data = join(this.folder, 'data');
  private readonly owner = unprivilegedOwner();
  private server: ChildProcess | undefined;
  private readonly onExit = (): void => {
    this.server?.kill('SIGQUIT');
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  };

  constructor(
    private readonly programs: string,
    private readonly options: PostgresOptions,
  ) {
    process.once('exit', this.onExit);
  }

  get url(): string {
    return this.urlOf('postgres');
  }

  urlOf(database: string, user = USER, password = this.password): string {
    const [name, secret] = [user, password].map(encodeURIComponent);
    return `postgresql://${name}:${secret}@${HOST}:${this.port}/${database}`;
  }

  async create(): Promise<void> {
    const passwordFile = join(this.folder, 'password');
    this.own(this.folder);
    this.write(passwordFile, this.password);
    const flags = ['--no-sync', '--encoding=UTF8', '--locale=C', '--auth=scram-sha-256'];
    await promisify(execFile)(
      join(this.programs, 'initdb'),
      [...flags, `--username=${USER}`, `--pwfile=${passwordFile}`, this.data],
      { ...this.owner, cwd: this.folder },
    );
    for (const [name, text] of Object.entries(this.options.files ?? {})) {
      this.write(join(this.data, name), text);
    }
    await this.startOnFreePort();
    await this.query('CREATE EXTENSION postgis');
  }

  /** Runs SQL as the superuser on a connection of its own; gives the last statement's rows. */
  async query<Row extends pg.QueryResultRow = Record<string, unknown>>(
    text: string,
    values?: unknown[],
    url = this.url,
  ): Promise<Row[]> {
    const client = new pg.Client({ connectionString: url, ssl: false });
    await client.connect();
    try {
      return [await client.query<Row>(text, values)].flat().at(-1)?.rows ?? [];
    } finally {
      await client.end();
    }
  }

  /** Makes another database, with PostGIS unless told otherwise, and gives its URL. */
  async createDatabase(name: string, { postgis = true } = {}): Promise<string> {
    await this.query(`CREATE DATABASE ${pg.escapeIdentifier(name)}`);
    if (postgis) await this.query('CREATE EXTENSION postgis', [], this.urlOf(name));
    return this.urlOf(name);
  }

  /** Starts a stopped cluster on the port that it had. */
  async start(): Promise<void> {
    const settings = {
      listen_addresses: HOST,
      port: String(this.port),
      unix_socket_directories: '',
      fsync: 'off',
      ...this.options.settings,
    };
    const flags = Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
    const server = spawn(join(this.programs, 'postgres'), ['-D', this.data, ...flags], {
      ...this.owner,
      cwd: this.folder,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.server = server;
    await new Promise<void>((resolve, reject) => {
      let log = '';
      server.stderr.setEncoding('utf8').on('data', (text: string) => {
        log = log.slice(-4000) + text;
        if (log.includes('ready to accept connections')) resolve();
      });
      server.once('error', reject);
      server.once('close', () => reject(new Error(`PostgreSQL did not start:\n${log}`)));
    });
  }

  /** `immediate` is a crash: the next start recovers from the write-ahead log. */
  async stop(mode: 'fast' | 'immediate' = 'fast'): Promise<void> {
    const { server } = this;
    if (!server || server.exitCode !== null || server.signalCode !== null) return;
    server.kill(mode === 'fast' ? 'SIGINT' : 'SIGQUIT');
    await once(server, 'exit');
  }

  async restart(mode?: 'fast' | 'immediate'): Promise<void> {
    await this.stop(mode);
    await this.start();
  }

  /** Stops the cluster and deletes it. */
  async close(): Promise<void> {
    await this.stop('immediate');
    process.off('exit', this.onExit);
    this.onExit();
  }

  /** The port lies below those that the system hands out, so it stays free during a restart. */
  private async startOnFreePort(): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      this.port = randomInt(15_000, 30_000);
      try {
        return await this.start();
      } catch (error) {
        if (attempt === 5 || !String(error).includes('could not bind')) throw error;
      }
    }
  }

  private write(path: string, text: string): void {
    writeFileSync(path, text, { mode: 0o600 });
    this.own(path);
  }

  private own(path: string): void {
    if (this.owner) chownSync(path, this.owner.uid, this.owner.gid);
  }
}

/** PostgreSQL refuses to run as root. */
function unprivilegedOwner(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(execFileSync('id', [flag, 'nobody']));
  return { uid: id('-u'), gid: id('-g') };
}
