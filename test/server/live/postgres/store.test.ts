import { readFileSync } from 'node:fs';
import { pino } from 'pino';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { PostgresStore } from '../../../../server/live/postgres/store.js';
import type { Changes, Write } from '../../../../workers/common/live/write.js';
import { encodeLines, readStored, writtenLine } from '../../../../workers/live/lines.js';
import { hasPostgres, type Postgres, startPostgres } from '../../../support/postgres.js';
import { describeStore } from '../store-suite.js';

const log = pino({ level: 'silent' });
const SAMPLE = readFileSync(new URL('../../../samples/live-format-1.sql', import.meta.url), 'utf8');

const put = (key: string, feature = '{}', rank: number | null = null): Write => ({
  kind: 'change',
  create: true,
  lines: encodeLines([writtenLine({ key, feature, rank })]),
});
const linesOf = ({ chunks }: Changes) => chunks.flatMap((chunk) => [...readStored(chunk)]);
const soon = (check: () => unknown) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

describe.skipIf(!hasPostgres())('PostgreSQL', () => {
  let db: Postgres;
  let databases = 0;
  const newDatabase = () => db.createDatabase(`state_${++databases}`, { postgis: false });

  async function open(url: string) {
    const store = await PostgresStore.at(url, log);
    const changed = new Set<string>();
    onTestFinished(() => store.close());
    await store.open((layer) => changed.add(layer));
    const write = (...writes: Write[]) => store.write({ layer: 'vans', orderBy: 'seen', writes });
    return { store, changed, write };
  }

  beforeAll(async () => {
    db = await startPostgres({ settings: { default_transaction_isolation: 'serializable' } });
  });
  afterAll(() => db.close());

  describeStore('PostgreSQL', async () => ({
    makeStore: () => PostgresStore.at(db.url, log),
    dispose: async () => {},
  }));

  test('what format 1 stored is opened, read and written on', async () => {
    const url = await newDatabase();
    await db.query(SAMPLE, [], url);
    const { store, write } = await open(url);
    expect(await store.list()).toEqual(['vans']);
    expect(linesOf(await store.read('vans'))).toMatchObject([
      { key: '7', serial: 1, version: 1, feature: expect.stringContaining('"load":1.50') },
      { key: 'Zürich 🚚', serial: 2, version: 2 },
    ]);
    expect(await write(put('7', '{}', 99), put('new'))).toMatchObject([
      { skipped: 1 },
      { version: 4, created: 1 },
    ]);
    expect(linesOf(await store.read('vans', 3))).toMatchObject([{ key: 'new', serial: 4 }]);
    expect(await store.write({ layer: 'gone', writes: [put('a')] })).toMatchObject([
      { version: 3 },
    ]);
    expect(await store.write({ layer: 'more', writes: [put('a')] })).toMatchObject([
      { version: 1 },
    ]);
  });

  test('a newer format is refused untouched, also by a replica that is already running', async () => {
    const url = await newDatabase();
    const { store, write } = await open(url);
    await write(put('a'));
    await db.query('UPDATE tilewright_state.format SET version = 2', [], url);
    await expect(open(url)).rejects.toThrow(/format 2.*upgrade/);
    await expect(write(put('b'))).rejects.toThrow(/format 2/);
    await expect(store.read('vans')).rejects.toThrow(/format 2/);
    expect(await db.query('SELECT key FROM tilewright_state.features', [], url)).toEqual([
      { key: 'a' },
    ]);
  });

  test('replicas that start and write together give out each version and serial once', async () => {
    const url = await newDatabase();
    const replicas = await Promise.all([open(url), open(url), open(url)]);
    const writes = Array.from({ length: 30 }, (_, i) => replicas[i % 3].write(put(`${i}`)));
    await Promise.all(writes);
    const lines = linesOf(await replicas[0].store.read('vans'));
    const oneTo30 = writes.map((_, i) => i + 1);
    expect(lines.map(({ version }) => version).sort((a, b) => a - b)).toEqual(oneTo30);
    expect(lines.map(({ serial }) => serial).sort((a, b) => a - b)).toEqual(oneTo30);
  });

  test('a change that sent no notification is found by polling', async () => {
    const url = await newDatabase();
    const { changed } = await open(url);
    await db.query(
      `INSERT INTO tilewright_state.layers (name, version, removed, last_serial, history_from)
       VALUES ('quiet', 1, false, 0, 1)`,
      [],
      url,
    );
    await soon(() => expect(changed).toContain('quiet'));
  });

  test('old deletions are forgotten, and a reader that missed them is given the whole layer', async () => {
    const url = await newDatabase();
    const { store, write } = await open(url);
    await write(put('a'), put('b'), put('c'));
    await store.read('vans');
    await write(put('a', ''));
    await db.query(
      `UPDATE tilewright_state.deletions SET deleted_at = now() - '1 day'::interval`,
      [],
      url,
    );
    await write(put('b', ''));
    expect(await db.query('SELECT key FROM tilewright_state.deletions', [], url)).toEqual([
      { key: 'b' },
    ]);
    expect(await store.read('vans', 3)).toMatchObject({ whole: true });
    expect(await store.read('vans', 4)).toMatchObject({ whole: false });
  });

  test('a wrong password stops the start, and is not repeated', async () => {
    const refusal = await open(db.urlOf('postgres', db.user, 'hunter2')).catch(String);
    expect(refusal).toMatch(/refused the user or the password/);
    expect(refusal).not.toContain('hunter2');
  });

  test('a database that is away is waited for, and read whole when back, as it may be a restored one', async () => {
    const url = await newDatabase();
    const early = await open(url);
    await early.write(put('a'));
    await early.store.read('vans');
    await db.stop('immediate');
    const late = await open(url);
    await expect(late.write(put('b'))).rejects.toMatchObject({ fault: 'unavailable' });
    await db.start();
    await soon(() => expect(late.changed).toContain('vans'));
    expect(await late.write(put('b'))).toMatchObject([{ version: 2 }]);
    await soon(async () =>
      expect(await early.store.read('vans', 1)).toMatchObject({ whole: true }),
    );
  });
});
