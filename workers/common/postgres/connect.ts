import { readFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import type { ConnectionOptions as TlsOptions } from 'node:tls';
import pg from 'pg';
import { parse } from 'pg-connection-string';
import { messageOf, UserError } from '../errors.js';

const SSL_MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
const TLS_SETTINGS = ['sslmode', 'sslrootcert', 'sslcert', 'sslkey'] as const;
const DEFAULT_CONNECT_TIMEOUT_S = 5;
const KEEP_ALIVE_MS = 30_000;
const NO_RULE_IN_PG_HBA = '28000';

/**
 * For every transaction. Compiling a query takes far longer than running one for a tile. Dates and
 * doubles become text in properties and filters, which must not depend on a server's defaults.
 */
export const LOCAL_SETTINGS =
  'SET LOCAL jit = off; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 1;';

/** A connection URL with the `PG*` variables filled in. It holds the password: never log it. */
export interface Target {
  client: pg.ClientConfig;
  /** The ways to try, in order. `false` is without TLS. */
  tls: (TlsOptions | false)[];
  /** Names the database in a log. */
  label: string;
}

/** Reads a URL as libpq does. `pg` alone takes every `sslmode` for `verify-full`. */
export async function resolveTarget(url: string, env = process.env): Promise<Target> {
  const [address, query] = url.split(/\?(.*)/s);
  const options = new URLSearchParams(query);
  // JDBC's spelling, which libpq takes too. Ignoring it would allow a connection in the clear.
  if (/^(true|1)$/.test(options.get('ssl') ?? '') && !options.has('sslmode')) {
    options.set('sslmode', 'require');
  }
  const [mode = 'prefer', ...files] = TLS_SETTINGS.map((name) => {
    const value = options.get(name) || env[`PG${name.toUpperCase()}`] || undefined;
    options.delete(name);
    return value;
  });
  const given = parseUrl(url, `${address}?${options.toString()}`);
  const host = given.host || env.PGHOST || 'localhost';
  const port = Number(given.port || env.PGPORT || 5432);
  const user = given.user || env.PGUSER || userInfo().username;
  const database = options.get('dbname') || given.database || env.PGDATABASE || user;
  const timeout = Number(options.get('connect_timeout') ?? env.PGCONNECT_TIMEOUT);
  return {
    label: `${host}:${port}/${database}`,
    tls: host.startsWith('/') ? [false] : await tlsAttempts(mode, files),
    client: {
      host,
      port,
      user,
      database,
      password: given.password || env.PGPASSWORD,
      options: given.options || env.PGOPTIONS,
      application_name: given.application_name || env.PGAPPNAME || 'tilewright',
      connectionTimeoutMillis: (timeout || DEFAULT_CONNECT_TIMEOUT_S) * 1000,
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
    },
  };
}

/** The parser would act on TLS settings, so it is given the URL without them. */
function parseUrl(url: string, withoutTls: string): ReturnType<typeof parse> {
  // A slash, ? or # in a password would make part of it the host or the database, which logs show.
  const isAmbiguous = /^[^/]*\/\/[^/?#@]*:[^/?#@]*(\/[^?]*@|[?#].*@)/.test(url);
  try {
    if (!isAmbiguous) return parse(withoutTls);
  } catch {
    // The parser's message may quote the URL.
  }
  throw new UserError(
    'the PostgreSQL URL is malformed; it takes one host, and / ? # @ % in a password must be percent-encoded',
  );
}

async function tlsAttempts(mode: string, files: (string | undefined)[]): Promise<Target['tls']> {
  if (!SSL_MODES.includes(mode)) {
    throw new UserError(`sslmode must be one of ${SSL_MODES.join(', ')}`);
  }
  if (mode === 'disable') return [false];
  const trustsSystem = files[0] === 'system';
  const [ca, cert, key] = await Promise.all(files.with(0, trustsSystem ? '' : files[0]).map(read));
  if (mode === 'verify-full' || trustsSystem) return [{ ca, cert, key, rejectUnauthorized: true }];
  if (mode === 'verify-ca' && !ca) throw new UserError('sslmode=verify-ca needs sslrootcert');
  const tls = { ca, cert, key, rejectUnauthorized: !!ca, checkServerIdentity: () => undefined };
  if (mode === 'allow') return [false, tls];
  return mode === 'prefer' ? [tls, false] : [tls];
}

async function read(path: string | undefined): Promise<string | undefined> {
  try {
    return path ? await readFile(path, 'utf8') : undefined;
  } catch (error) {
    throw new UserError(`a TLS file for PostgreSQL cannot be read: ${messageOf(error)}`);
  }
}

/** Opens a connection on which queries are sent without waiting for those before them. */
export async function connect({ client: config, tls }: Target): Promise<pg.Client> {
  let failure: unknown;
  for (const ssl of tls) {
    const client = new pg.Client({ ...config, ssl, pipeline: true });
    // A broken connection fails its queries and emits `end`; unheard, `error` would end the process.
    client.on('error', () => undefined);
    try {
      await client.connect();
      return client;
    } catch (error) {
      disconnect(client);
      failure = error;
      const mayBeTls =
        error instanceof pg.DatabaseError
          ? error.code === NO_RULE_IN_PG_HBA
          : /SSL|TLS|certificate/.test(messageOf(error));
      if (!mayBeTls) break;
    }
  }
  throw failure;
}

/** Closes at once, which a server that does not answer cannot hold up. */
export function disconnect(client: pg.Client): void {
  void client.end();
  client.connection.stream.destroy();
}
