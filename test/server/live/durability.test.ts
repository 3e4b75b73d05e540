import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { createTileServer } from '../../../dist/server/index.js';
import { collection, point, sendWrite, startLiveServer, WRITE_TOKEN } from '../../support/live.js';
import { findProgram } from '../../support/programs.js';
import { eventually, makeFolder, runProgram } from '../../support/server.js';
import { fetchTileAt } from '../../support/tiles.js';

const prlimit =
  process.platform === 'linux' && findProgram('prlimit', 'apt-get install util-linux');
const SAMPLE = new URL('../../samples/live-format-1.sqlite', import.meta.url);
const HERE = [8.5, 47.4];
const ROUNDS = Number(process.env.KILL_ROUNDS ?? 8);

test('kill -9 among writes and merges loses no acknowledged write and halves none', async () => {
  const args = ['--state', makeFolder(), '--max-tile-size', '0'];
  // Each writer owns a layer or a block of one, and rewrites all of it with the next count.
  const writers = [1, 1, 20, 200, 600, 50].map((size, block) => ({
    size,
    block,
    sent: 0,
    acknowledged: 0,
  }));
  const layerOf = ({ block }) => (block === 5 ? '/replaced' : '/shared');
  const config = { sources: { shared: { live: true }, replaced: { live: true } } };

  for (let round = 0; ; round++) {
    const server = await startLiveServer(args, { config });
    for (const writer of writers) {
      const source = `${layerOf(writer)}?filter=block=${writer.block}`;
      const stored = await server.json(source.replace('?', '/features?limit=1000&'));
      const tile = await fetchTileAt(server.url + source, 8.5, 47.4, 8);
      const count = stored.features[0]?.properties.count ?? 0;
      expect(count).toBeGreaterThanOrEqual(writer.acknowledged);
      expect(count).toBeLessThanOrEqual(writer.sent);
      for (const { features } of [stored, tile]) {
        expect(features.map(({ properties }) => properties.count)).toEqual(
          Array(count && writer.size).fill(count),
        );
      }
    }
    if (round === ROUNDS) break;

    let answersLeft = 8 + ((round * 17) % 60);
    await Promise.all(
      writers.map(async (writer) => {
        const { size, block } = writer;
        for (;;) {
          const count = ++writer.sent;
          const body = collection(
            Array.from({ length: size }, (_, i) => point(block * 1000 + i, HERE, { block, count })),
          );
          const sending =
            layerOf(writer) === '/shared'
              ? server.post('/shared/features', body)
              : server.put('/replaced', body);
          const answer = await sending.catch(() => undefined);
          if (!answer) return;
          expect(answer.status).toBeLessThan(300);
          writer.acknowledged = count;
          if (--answersLeft === 0) setTimeout(() => server.stop('SIGKILL'), round % 7);
        }
      }),
    );
    await server.exited;
  }
  expect(Math.min(...writers.map(({ acknowledged }) => acknowledged))).toBeGreaterThan(0);
}, 600_000);

test.skipIf(!prlimit)('a full disk fails the write, harms nothing, and is got over', async () => {
  const args = ['--state', makeFolder()];
  let server = await startLiveServer(args);
  const limitFiles = (bytes: string) =>
    execFileSync(prlimit, [`--pid=${server.pid}`, `--fsize=${bytes}:`]);
  const ids = async () =>
    (await fetchTileAt(`${server.url}/vans`, 8.5, 47.4, 8)).features.map(({ id }) => id);
  const large = collection(
    Array.from({ length: 1000 }, (_, id) => point(id, HERE, { text: 'x'.repeat(500) })),
  );
  await server.put('/vans', collection([point(1, HERE)]));

  limitFiles('100000');
  for (const refused of [
    await server.post('/vans/features', large),
    await server.put('/vans', large),
    await server.put('/more', large),
  ]) {
    expect(refused).toMatchObject({
      status: 503,
      body: { detail: expect.stringContaining('disk is full') },
    });
  }
  expect(await ids()).toEqual([1]);
  expect(await server.json('/vans/features/1')).toEqual(point(1, HERE));
  expect(Object.keys((await server.json('/catalog')).tiles)).toEqual(['vans']);

  limitFiles('unlimited');
  expect((await server.post('/vans/features', point(2, HERE))).body).toMatchObject({ version: 2 });
  await server.stop('SIGKILL');
  server = await startLiveServer(args);
  expect(await ids()).toEqual([1, 2]);
});

test('a second process is refused the folder, at its start or at its first write', async () => {
  const args = ['--state', join(makeFolder(), 'state')];
  const [first, second] = await Promise.all([startLiveServer(args), startLiveServer(args)]);
  await first.put('/vans', collection([point(1, HERE)]));

  const cause = 'the state folder is in use by another Tilewright process';
  expect((await second.put('/other', collection([]))).body).toMatchObject({
    status: 409,
    detail: expect.stringContaining(cause),
  });
  const third = await runProgram(['serve', '--port', '0', ...args]);
  expect(third.code).toBe(1);
  expect(third.stderr + third.stdout).toContain(cause);
  expect(third.stderr).not.toMatch(/\n\s+at /);

  await first.stop();
  expect((await second.put('/other', collection([]))).status).toBe(201);
  await eventually(async () =>
    expect(await second.json('/vans/features/1')).toEqual(point(1, HERE)),
  );
});

test('a library server gives the folder back when it is closed', async () => {
  const options = { state: makeFolder(), write_token: WRITE_TOKEN, log_level: 'silent' };
  for (const status of [201, 200]) {
    const tiles = await createTileServer(options);
    const { url } = await tiles.listen(0);
    expect((await sendWrite(`${url}/vans`, 'PUT', collection([]))).status).toBe(status);
    await tiles.close();
  }
});

function folderWithSample() {
  const state = makeFolder();
  cpSync(SAMPLE, join(state, 'live.sqlite'));
  return state;
}

test('the stored sample of format 1 opens with all that it holds', async () => {
  const config = { sources: { vans: { live: true, order_by: 'seen' } } };
  const server = await startLiveServer(['--state', folderWithSample()], { config });
  expect(Object.keys((await server.json('/catalog')).tiles)).toEqual(['plots', 'vans']);
  expect(await (await server.get('/plots/features/12345678901234567890')).text()).toBe(
    '{"type":"Feature","id":12345678901234567890,"properties":{"area":1.50},"geometry":{"type":"Polygon","coordinates":[[[8,47],[9,47],[9,48],[8,47]]]}}',
  );
  expect((await server.json('/plots/features')).features.map(({ id }) => typeof id)).toEqual([
    'number',
    'number',
    'string',
  ]);

  const van = (id: string, seen: number) => point(id, HERE, { seen });
  const written = await server.post(
    '/vans/features',
    collection([van('Zürich 🚚', 199), van('new', 1)]),
  );
  expect(written.body).toMatchObject({ version: 4, skipped: 1, created: 1 });
  expect((await fetchTileAt(`${server.url}/vans`, 8.5, 47.4, 8)).features).toMatchObject([
    { id: 1, properties: { id: 'Zürich 🚚', seen: 200 } },
    { id: 3, properties: { id: 'new' } },
  ]);
  expect((await server.put('/gone', collection([]))).body).toMatchObject({ version: 3 });
});

test.each([
  ['PRAGMA user_version = 2', /has format 2 .* upgrade Tilewright/],
  ['PRAGMA application_id = 5', /not made by Tilewright/],
])('after %s the database is refused untouched', async (change, message) => {
  const state = folderWithSample();
  const path = join(state, 'live.sqlite');
  const database = new Database(path);
  database.exec(change);
  database.close();
  const before = readFileSync(path);

  const { code, stdout, stderr } = await runProgram(['serve', '--port', '0', '--state', state]);
  expect(code).toBe(1);
  expect(stdout + stderr).toMatch(message);
  expect(readFileSync(path).equals(before)).toBe(true);
  expect(existsSync(join(state, 'live.lock'))).toBe(false);
});

test('a stored layer keeps its name beside a file, and gives it up to a configured source', async () => {
  const args = ['--state', folderWithSample()];
  const file = collection([point(1, HERE)]);
  const folder = makeFolder({ 'vans.geojson': file });
  const config = {
    sources: { plots: { input: join(makeFolder({ 'p.geojson': file }), 'p.geojson') } },
  };
  const server = await startLiveServer([folder, ...args], { config });
  expect(Object.keys((await server.json('/catalog')).tiles)).toEqual([
    'plots',
    'vans',
    'vans.geojson',
  ]);
  expect((await server.delete('/plots')).status).toBe(405);
  expect(server.output.stdout).toContain('is not served');
});
