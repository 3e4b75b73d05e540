import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Job } from '../../../server/pools/job.js';
import { Database } from '../../../server/postgres/database.js';
import { type Sql, sql, trusted } from '../../../server/postgres/sql.js';
import { resolveTarget } from '../../../workers/common/postgres/connect.js';
import { hasPostgres, type Postgres, startPostgres } from '../../support/postgres.js';
import { findProgram } from '../../support/programs.js';
import { makeFolder } from '../../support/server.js';

const openssl = findProgram('openssl', 'apt-get install openssl');
const IS_ENCRYPTED = sql`SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;

describe.skipIf(!hasPostgres() || !openssl)('connections to PostgreSQL', () => {
  let db: Postgres;
  const folder = makeFolder();

  /** Gives the path of a new certificate. None is for 127.0.0.1, so `verify-full` must refuse it. */
  function certify(name: string) {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name}`;
    const files = `-keyout ${name}.key -out ${name}.crt`;
    execFileSync(openssl!, `${request} ${files}`.split(' '), { cwd: folder, stdio: 'ignore' });
    return join(folder, `${name}.crt`);
  }

  async function open(url: string, env = {}, timeoutMs = 30_000) {
    const database = new Database(await resolveTarget(url, env), { concurrency: 1, timeoutMs });
    onTestFinished(() => database.close());
    return async (query: Sql) => (await database.read(query, new Job(''))).rows[0];
  }
  const isEncrypted = async (query: string, env = {}) =>
    (await (await open(`${db.url}?${query}`, env))(IS_ENCRYPTED)).ssl;

  beforeAll(async () => {
    certify('server');
    const files = ['server.crt', 'server.key'].map((it) => [
      it,
      readFileSync(join(folder, it), 'utf8'),
    ]);
    db = await startPostgres({ files: Object.fromEntries(files) });
  });
  afterAll(() => db.close());

  test('a server without TLS is used by default, and refused if TLS is required', async () => {
    expect(await isEncrypted('')).toBe(false);
    await expect(isEncrypted('sslmode=require')).rejects.toThrow(/TLS/);
    await expect(isEncrypted('', { PGSSLMODE: 'require' })).rejects.toThrow(/TLS/);
    await expect(isEncrypted('ssl=true')).rejects.toThrow(/TLS/);
    await expect(isEncrypted('sslmode=requier')).rejects.toThrow(/sslmode must be/);
  });

  test('each sslmode means what it does to psql', async () => {
    await db.query('ALTER SYSTEM SET ssl = on');
    await db.restart();
    const [own, other] = [join(folder, 'server.crt'), certify('other')];
    for (const mode of ['', 'prefer', 'require'])
      expect(await isEncrypted(`sslmode=${mode}`)).toBe(true);
    for (const mode of ['disable', 'allow'])
      expect(await isEncrypted(`sslmode=${mode}`)).toBe(false);
    expect(await isEncrypted('sslmode=verify-ca', { PGSSLROOTCERT: own })).toBe(true);
    for (const query of [
      `sslmode=verify-ca&sslrootcert=${other}`,
      `sslmode=require&sslrootcert=${other}`,
      `sslmode=verify-full&sslrootcert=${own}`,
      'sslmode=verify-full',
    ]) {
      await expect(isEncrypted(query), query).rejects.toThrow(/no trusted TLS/);
    }
  });

  test('the PG variables fill in what the URL leaves out', async () => {
    const env = {
      ...{ PGHOST: db.host, PGPORT: `${db.port}`, PGUSER: db.user, PGPASSWORD: db.password },
      ...{ PGDATABASE: 'template1', PGAPPNAME: 'tiles', PGOPTIONS: '-c work_mem=7MB' },
    };
    const query = sql`SELECT current_database() AS name,
      current_setting('application_name') AS app, current_setting('work_mem') AS memory`;
    const all = { name: 'template1', app: 'tiles', memory: '7MB' };
    expect(await (await open('postgresql://', env))(query)).toEqual(all);
    expect(await (await open('postgres:///postgres', env))(query)).toEqual({
      ...all,
      name: 'postgres',
    });
  });

  test.for(['pa/ss', '12/ss', 'pa#ss', '12?ss', '12?s=s', 'pa%zz%'])(
    'the unescaped password %s is refused, and not quoted',
    async (password) => {
      const outcome = await resolveTarget(
        `postgresql://me:${password}@127.0.0.1:${db.port}/gis`,
        {},
      ).then(({ label, client }) => [label, client.password], String);
      if (Array.isArray(outcome)) expect(outcome).toEqual([`127.0.0.1:${db.port}/gis`, password]);
      else expect(outcome).toMatch(/^UserError: the PostgreSQL URL is malformed[^:]*$/);
    },
  );

  test('a read cannot write, end its transaction or leave a setting behind', async () => {
    const read = await open(db.url);
    await expect(read(sql`CREATE TABLE made ()`)).rejects.toThrow(/read-only/);
    await expect(read(trusted('COMMIT; CREATE TABLE made ()'))).rejects.toThrow(
      /multiple commands/,
    );
    await read(sql`SELECT set_config('work_mem', '9MB', false)`);
    expect(await read(sql`SHOW work_mem`)).toEqual({ work_mem: '4MB' });
  });

  test('an overdue query is ended by the server', async () => {
    const read = await open(db.url, {}, 200);
    await expect(read(sql`SELECT pg_sleep(600)`)).rejects.toMatchObject({ fault: 'unavailable' });
    await expect
      .poll(() => db.query(`SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'`))
      .toEqual([]);
  });

  test('a connection that falls silent is given up, and replaced', async () => {
    const read = await open(db.url, {}, 1000);
    const { pid } = await read(sql`SELECT pg_backend_pid() AS pid`);
    process.kill(pid, 'SIGSTOP');
    onTestFinished(() => void process.kill(pid, 'SIGCONT'));
    await expect(read(sql`SELECT`)).rejects.toMatchObject({ fault: 'unavailable' });
    expect(await read(sql`SELECT 1 AS one`)).toEqual({ one: 1 });
  });
});
