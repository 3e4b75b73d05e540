import { resolve } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasPostgres, type Postgres, startPostgres } from '../../../support/postgres.js';
import { eventually, runProgram, startServer, type TestServer } from '../../../support/server.js';

const SCHEMA = `
  CREATE TABLE spots AS SELECT 'SRID=4326;POINT(1 1)'::geometry(Point, 4326) AS geom;
  CREATE FUNCTION slow(z int, x int, y int) RETURNS bytea AS $$ SELECT pg_sleep(600)::text::bytea $$ LANGUAGE sql;`;

const FILE = resolve('data/us-state-borders.geojson');

describe.skipIf(!hasPostgres())('a database in trouble', () => {
  let db: Postgres;
  let server: TestServer;
  const statusOf = async (it: TestServer, path: string) => {
    const response = await it.get(path);
    await response.arrayBuffer();
    return response.status;
  };
  const sleepers = async () =>
    (await db.query(`SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'`)).length;

  beforeAll(async () => {
    db = await startPostgres();
    await db.query(SCHEMA);
    const sources = {
      copy: { input: db.url, table: 'spots', mirror: true },
      spots: { input: db.url },
    };
    const config = { sources, ttl: 0, pool_size: 2, max_queue: 4, cut_timeout: '10m' };
    server = await startServer([db.url, FILE], { config });
  });
  afterAll(() => db.close());

  test('requests wait in a bounded queue, and those that are abandoned cancel their queries', async () => {
    const leave = new AbortController();
    const statuses: number[] = [];
    for (let x = 0; x < 12; x++) {
      server.get(`/slow/4/${x}/0`, { signal: leave.signal }).then(
        ({ status }) => statuses.push(status),
        () => {},
      );
    }
    await eventually(async () => expect(await sleepers()).toBe(2));
    await eventually(() => expect(statuses.length).toBeGreaterThanOrEqual(6));
    expect(new Set(statuses)).toEqual(new Set([503]));
    expect(await statusOf(server, '/us-state-borders/0/0/0')).toBe(200);
    expect(await statusOf(server, '/copy/0/0/0')).toBe(200);
    leave.abort();
    await eventually(async () => expect(await sleepers()).toBe(0));
    expect(await statusOf(server, '/spots/0/0/0')).toBe(200);
  });

  test('a restart under load gives 503 for its own sources only, and they recover', async () => {
    const seen = { spots: new Set(), copy: new Set(), 'us-state-borders': new Set() };
    let isLoading = true;
    const clients = Object.entries(seen).map(async ([name, statuses]) => {
      while (isLoading) statuses.add(await statusOf(server, `/${name}/0/0/0`));
    });
    await eventually(() => expect(seen.spots).toContain(200));
    await db.stop('immediate');
    await eventually(async () =>
      expect((await server.json('/catalog')).tiles.spots.error).toBeDefined(),
    );
    const refusal = await server.get('/spots/0/0/0');
    expect([refusal.status, refusal.headers.get('retry-after')]).toEqual([503, '1']);
    const told = (await refusal.text()) + (await (await server.get('/catalog')).text());
    await db.start();
    await eventually(async () => expect(await statusOf(server, '/spots/0/0/0')).toBe(200));
    isLoading = false;
    await Promise.all(clients);

    expect(Object.values(seen)).toEqual([new Set([200, 503]), new Set([200]), new Set([200])]);
    await eventually(async () =>
      expect(await (await server.get('/catalog')).text()).not.toContain('error'),
    );
    expect(told + server.output.stdout + server.output.stderr).not.toContain(db.password);
  });

  test('a database that is absent at the start is served once it is there', async () => {
    await db.stop();
    const sources = {
      copy: { input: db.url, table: 'spots', mirror: true },
      both: { combine: ['copy', 'slow'] },
    };
    const early = await startServer([db.url, FILE], { config: { sources } });
    expect(await statusOf(early, '/copy/0/0/0')).toBe(503);
    expect(await statusOf(early, '/slow/0/0/0')).toBe(503);
    expect(await statusOf(early, '/both')).toBe(503);
    expect(await statusOf(early, '/_/ready')).toBe(503);
    expect(await statusOf(early, '/us-state-borders/0/0/0')).toBe(200);
    await db.start();
    await eventually(async () => expect(await statusOf(early, '/_/ready')).toBe(200));
    expect(await statusOf(early, '/copy/0/0/0')).toBe(200);
    expect(await statusOf(early, '/slow')).toBe(200);
    expect(await statusOf(early, '/both')).toBe(200);
    expect(await statusOf(early, '/nothing')).toBe(404);
    expect((await early.stop()).code).toBe(0);
  });

  test('stored live layers are not said to be missing while their database is absent', async () => {
    await db.stop();
    const early = await startServer(['--state', db.url], { waitForReady: false });
    await eventually(async () => expect(await statusOf(early, '/vans/0/0/0')).toBe(503));
    await db.start();
    await eventually(async () => expect(await statusOf(early, '/_/ready')).toBe(200));
    expect(await statusOf(early, '/vans/0/0/0')).toBe(404);
    await early.stop();
  });

  test('a wrong password stops the start, and is shown nowhere', async () => {
    const url = db.urlOf('postgres', db.user, 'hunter2');
    const { code, stdout, stderr } = await runProgram(['serve', url, '--port', '0']);
    expect([code, stderr]).toEqual([1, expect.stringContaining('password')]);
    expect(stdout + stderr).not.toContain('hunter2');
  });
});
