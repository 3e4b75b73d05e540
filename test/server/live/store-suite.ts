import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import type { LiveStore } from '../../../server/live/store.js';
import type { Changes, Condition, Write } from '../../../workers/common/live/write.js';
import { encodeLines, readStored, writtenLine } from '../../../workers/live/lines.js';

/** Somewhere to keep layers: a folder or a database. */
export interface Place {
  /** Makes a store that is not open yet. The last one was closed first. */
  makeStore(): LiveStore | Promise<LiveStore>;
  dispose(): Promise<void>;
}

type Line = [key: string, feature: string, rank?: number];

const linesOf = (lines: Line[]) =>
  encodeLines(
    lines.map(([key, feature, rank]) => writtenLine({ key, feature, rank: rank ?? null })),
  );
const change = (lines: Line[], condition?: Condition): Write => ({
  kind: 'change',
  lines: linesOf(lines),
  create: false,
  condition,
});
const replace = (lines: Line[], condition?: Condition): Write => ({
  kind: 'replace',
  lines: linesOf(lines),
  condition,
});
const doc = (value: unknown) => JSON.stringify({ value });

/** Follows a layer as a server does. */
class Follower {
  version?: number;
  exists = false;
  readonly lines = new Map<string, { serial: number; version: number; feature: string }>();

  take({ version, exists, whole, chunks }: Changes) {
    if (whole) this.lines.clear();
    const lines = chunks.flatMap((chunk) => [...readStored(chunk)]);
    for (const { key, ...line } of lines.sort((a, b) => a.version - b.version)) {
      if (line.feature) this.lines.set(key, line);
      else this.lines.delete(key);
    }
    return Object.assign(this, { version, exists });
  }

  get features() {
    return Object.fromEntries([...this.lines].map(([key, { feature }]) => [key, feature]));
  }
}

/** What every store must do. */
export function describeStore(name: string, makePlace: () => Promise<Place>) {
  describe(`${name}, as a store of live layers`, () => {
    let place: Place;
    let store: LiveStore;
    let layers = 0;

    async function open() {
      store = await place.makeStore();
      await store.open(() => {});
    }
    async function reopen() {
      await store.close();
      await open();
    }
    function newLayer(layer = `layer-${++layers}`) {
      return {
        layer,
        write: (...writes: Write[]) => store.write({ layer, orderBy: 'seen', writes }),
        whole: async () => new Follower().take(await store.read(layer)),
      };
    }

    beforeAll(async () => {
      place = await makePlace();
      await open();
    });
    afterAll(async () => {
      await store.close();
      await place.dispose();
    });

    test('a layer that never existed is at version 0, and only some writes create it', async () => {
      const { layer, write, whole } = newLayer();
      expect(await whole()).toMatchObject({ version: 0, exists: false });
      expect(await store.get(layer, ['a'])).toHaveLength(0);
      expect(
        await write(change([['a', doc(1)]]), { kind: 'remove' }, { kind: 'expire', afterMs: 0 }),
      ).toEqual(Array(3).fill({ refused: 'no-layer' }));
      expect(await store.list()).not.toContain(layer);

      expect(
        await write({ kind: 'change', lines: linesOf([['a', doc(1)]]), create: true }),
      ).toEqual([
        { version: 1, createdLayer: true, created: 1, updated: 0, deleted: 0, skipped: 0 },
      ]);
      expect(await store.list()).toContain(layer);
    });

    test('each write of a group sees the one before, and raises the version if it changes something', async () => {
      const { write, whole } = newLayer();
      const outcomes = await write(
        replace([]),
        change([
          ['a', doc(1)],
          ['b', doc(1)],
        ]),
        change([
          ['a', doc(2)],
          ['b', ''],
          ['c', doc(1)],
          ['never', ''],
        ]),
        change([['never', '']]),
        change([]),
      );
      expect(outcomes).toMatchObject([
        { version: 1, createdLayer: true },
        { version: 2, createdLayer: false, created: 2 },
        { version: 3, created: 1, updated: 1, deleted: 1 },
        { version: 3, deleted: 0 },
        { version: 3 },
      ]);
      expect(Object.fromEntries((await whole()).lines)).toEqual({
        a: { serial: 1, version: 3, feature: doc(2) },
        c: { serial: 3, version: 3, feature: doc(1) },
      });
    });

    test('names, keys and features come back byte for byte, also after reopening', async () => {
      const { layer, write, whole } = newLayer(`odd "name'; -- ü`);
      const feature = String.raw`{"z": 1.0, "a":12345678901234567890123,"a":"\u0000\ud800\t\\ 🚚"}`;
      const keys = [
        '\ufeffa',
        '7',
        '07',
        '7.0',
        'A',
        'a',
        'a ',
        `'"\\,{}%_`,
        'NULL',
        '🚚'.repeat(128),
      ];
      await write(replace(keys.map((key) => [key, feature])));
      await reopen();
      expect((await whole()).features).toEqual(
        Object.fromEntries(keys.map((key) => [key, feature])),
      );
      for (const key of keys) {
        const found = [...readStored(await store.get(layer, [key, 'absent']))];
        expect(found).toEqual([{ key, serial: keys.indexOf(key) + 1, version: 1, feature }]);
      }
    });

    test('a lower rank is skipped and an equal one is not', async () => {
      const { write, whole } = newLayer();
      const time = 1_800_000_000_000.125;
      const outcomes = await write(
        replace([
          ['a', doc('first'), time],
          ['b', doc('first'), -1e-7],
        ]),
        change([['a', doc('late'), time - 0.125]]),
        change([
          ['a', doc('equal'), time],
          ['b', doc('late'), -1e21],
        ]),
      );
      expect(outcomes.slice(1)).toMatchObject([
        { version: 1, skipped: 1, updated: 0 },
        { version: 2, skipped: 1, updated: 1 },
      ]);
      expect((await whole()).features).toEqual({ a: doc('equal'), b: doc('first') });
    });

    test('ranks are forgotten when they come from another property', async () => {
      const { layer, write } = newLayer();
      await write(
        replace([
          ['a', doc(1), 1e12],
          ['b', doc(1), 1e12],
        ]),
      );
      for (const key of ['a', 'b']) {
        const writes = [change([[key, doc(2), 5]]), change([[key, doc(3), 4]])];
        expect(await store.write({ layer, orderBy: 'sequence', writes })).toMatchObject([
          { updated: 1 },
          { skipped: 1 },
        ]);
      }
    });

    test('a failed condition refuses its own write alone', async () => {
      const { write, whole } = newLayer();
      const refused = { refused: 'condition' };
      expect(
        await write(
          replace([], { expect: 'present' }),
          replace([['a', doc(1)]], { expect: 'absent' }),
          replace([], { expect: 'absent' }),
          change([['b', doc(1)]], { expect: [7, 1] }),
          change([['b', doc('lost')]], { expect: [1] }),
          change([['a', doc(2)]], { key: 'a', expect: [1] }),
          change([['a', doc('lost')]], { key: 'a', expect: [1] }),
          change([['a', doc('lost')]], { key: 'a', expect: 'absent' }),
          change([['c', doc('lost')]], { key: 'c', expect: 'present' }),
          { kind: 'remove', condition: { expect: [] } },
        ),
      ).toMatchObject([
        refused,
        { version: 1 },
        refused,
        { version: 2 },
        refused,
        { version: 3 },
        refused,
        refused,
        refused,
        refused,
      ]);
      expect((await whole()).features).toEqual({ a: doc(2), b: doc(1) });
    });

    test('of simultaneous writes that expect one version, one wins', async () => {
      const { write } = newLayer();
      await write(replace([['a', doc(0)]]));
      const outcomes = await Promise.all(
        [1, 2, 3, 4, 5].map((n) => write(change([['a', doc(n)]], { key: 'a', expect: [1] }))),
      );
      expect(outcomes.flat().filter((outcome) => 'version' in outcome)).toHaveLength(1);
    });

    test('a reader that keeps up is given only what changed', async () => {
      const { layer, write, whole } = newLayer();
      await write(
        replace([
          ['a', doc(1)],
          ['b', doc(1)],
          ['c', doc(1)],
        ]),
      );
      await whole();
      await write(change([['a', doc(2)]]), change([['b', '']]));
      const changes = await store.read(layer, 1);
      expect(changes).toMatchObject({ version: 3, exists: true, whole: false });
      const lines = changes.chunks.flatMap((chunk) => [...readStored(chunk)]);
      expect(lines.map(({ key, feature }) => [key, feature]).sort()).toEqual([
        ['a', doc(2)],
        ['b', ''],
      ]);

      const none = await store.read(layer, 3);
      expect(none).toMatchObject({ version: 3, whole: false });
      expect(none.chunks.flatMap((chunk) => [...chunk])).toEqual([]);
      expect(await store.read(layer, 99)).toMatchObject({ version: 3, whole: true });
    });

    test('a removed layer is empty and unlisted, and its versions go on if it returns', async () => {
      const { layer, write, whole } = newLayer();
      await write(replace([['a', doc(1)]]));
      const follower = await whole();
      await write({ kind: 'remove' });
      follower.take(await store.read(layer, 1));
      expect(follower).toMatchObject({ version: 2, exists: false, lines: new Map() });
      expect(await store.list()).not.toContain(layer);
      expect(await store.get(layer, ['a'])).toHaveLength(0);
      await reopen();
      expect(await write(replace([['b', doc(1)]]))).toMatchObject([
        { version: 3, createdLayer: true },
      ]);
      expect((await whole()).lines.get('b')).toMatchObject({ serial: 1 });
    });

    test('expiry deletes the features that are no longer written, in its own layer', async () => {
      const { layer, write, whole } = newLayer();
      const other = newLayer();
      await other.write(replace([['quiet', doc(1)]]));
      await write(
        replace([
          ['quiet', doc(1)],
          ['busy', doc(1)],
        ]),
      );
      const follower = await whole();
      expect(await write({ kind: 'expire', afterMs: 3_600_000 })).toMatchObject([
        { version: 1, deleted: 0 },
      ]);
      await vi.waitFor(async () => {
        const [, expiry] = await write(change([['busy', doc(2)]]), {
          kind: 'expire',
          afterMs: 200,
        });
        expect(expiry).toMatchObject({ deleted: 1 });
      }, 20_000);
      expect(follower.take(await store.read(layer, 1)).features).toEqual({ busy: doc(2) });
      expect((await other.whole()).features).toEqual({ quiet: doc(1) });

      await write(replace([['new', doc(1)]]));
      expect(await write({ kind: 'expire', afterMs: 3_600_000 })).toMatchObject([{ deleted: 0 }]);
    });

    test('a layer of many megabytes comes back whole', async () => {
      const { write, whole } = newLayer();
      const feature = doc('é'.repeat(500));
      await write(replace(Array.from({ length: 10_000 }, (_, index) => [`${index}`, feature])));
      const { lines } = await whole();
      expect(lines.size).toBe(10_000);
      expect([...lines.values()].every((line) => line.feature === feature)).toBe(true);
    });

    test('after any writes, a reader that follows the changes holds what a model does', async () => {
      const lines = fc.uniqueArray(
        fc.tuple(
          fc.constantFrom(...'abcde'),
          fc.oneof(fc.constant(''), fc.nat().map(doc), fc.nat().map(doc)),
          fc.nat(3),
        ),
        { selector: ([key]) => key },
      );
      const kinds = fc.constantFrom('change', 'change', 'change', 'change', 'replace', 'remove');
      const group = fc.array(fc.record({ kind: kinds, lines }), { minLength: 1, maxLength: 3 });
      const steps = fc.array(fc.record({ group, read: fc.boolean() }), { maxLength: 8 });

      const property = fc.asyncProperty(steps, async (steps) => {
        const { layer, write, whole } = newLayer();
        const follower = await whole();
        const model = new Map<string, { feature: string; rank: number }>();
        for (const [index, { group, read }] of steps.entries()) {
          const writes = group.map(({ kind, lines }): Write => {
            if (kind !== 'change') model.clear();
            if (kind === 'remove') return { kind };
            const kept = lines.filter(([, feature]) => feature || kind === 'change');
            for (const [key, feature, rank] of kept) {
              if (!feature) model.delete(key);
              else if (rank >= (model.get(key)?.rank ?? 0)) model.set(key, { feature, rank });
            }
            const written = kept.map(([key, text, rank]): Line =>
              text ? [key, text, rank] : [key, ''],
            );
            return { kind, lines: linesOf(written), create: true };
          });
          await write(...writes);
          if (!read && index < steps.length - 1) continue;
          follower.take(await store.read(layer, follower.version));
          expect(follower.features).toEqual(
            Object.fromEntries([...model].map(([key, { feature }]) => [key, feature])),
          );
        }
        expect(follower).toEqual(await whole());
      });
      await fc.assert(property, { seed: 7, numRuns: 40 });
    });
  });
}
