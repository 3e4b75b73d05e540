import { describe, expect, it } from 'vitest';
import { Job } from '../../../server/pools/job.js';
import type { Source, TileRequest } from '../../../server/sources/source.js';
import { TileCache } from '../../../server/tiles/cache.js';

/** A source whose cuts end when the test says so. */
function slowSource() {
  const cuts: { job: Job; finish(hash: string): void; fail(error: Error): void }[] = [];
  let changedAt = -Infinity;
  const source = {
    name: 'slow',
    changedSince: (moment: number) => moment <= changedAt,
    tile: (_: TileRequest, job: Job) =>
      new Promise((resolve, fail) => {
        const finish = (hash: string) => resolve({ body: new Uint8Array(10_000), hash });
        cuts.push({ job, finish, fail });
      }),
  } as Source;
  return { source, cuts, change: () => (changedAt = performance.now()) };
}

const at = (x: number, rest = {}): TileRequest => ({ z: 9, x, y: 0, encodings: ['br'], ...rest });
const client = () => new Job('slow');

async function fill(cache: TileCache, slow: ReturnType<typeof slowSource>, request: TileRequest) {
  const tile = cache.get(slow.source, request, client());
  slow.cuts.at(-1)!.finish('filled');
  await tile;
}

describe('the tile cache', () => {
  it.each([1e6, 0])('of %i bytes lets simultaneous requests share one cut', async (bytes) => {
    const cache = new TileCache(bytes);
    const { source, cuts } = slowSource();
    const tiles = [1, 2, 3].map(() => cache.get(source, at(0), client()));
    expect(cuts).toHaveLength(1);
    cuts[0].finish('one');
    expect((await Promise.all(tiles)).map(({ hash }) => hash)).toEqual(['one', 'one', 'one']);
    expect(cache.cached(source, at(0))?.hash).toBe(bytes > 0 ? 'one' : undefined);
  });

  it('abandons a cut when its last waiter leaves, and begins anew for the next', async () => {
    const cache = new TileCache(1e6);
    const { source, cuts } = slowSource();
    const waiters = [client(), client()];
    const left = Promise.allSettled(waiters.map((waiter) => cache.get(source, at(0), waiter)));
    waiters[0].abandon();
    expect(cuts[0].job.abandoned).toBe(false);
    waiters[1].abandon();
    expect(cuts[0].job.abandoned).toBe(true);

    const next = cache.get(source, at(0), client());
    cuts[0].fail(new Error('abandoned'));
    await left;
    cuts[1].finish('second');
    expect((await next).hash).toBe('second');
    expect(cache.cached(source, at(0))?.hash).toBe('second');
  });

  it('neither joins nor keeps a cut that began before a change', async () => {
    const cache = new TileCache(1e6);
    const { source, cuts, change } = slowSource();
    const before = cache.get(source, at(0), client());
    const lone = cache.get(source, at(1), client());
    change();
    const after = cache.get(source, at(0), client());
    cuts[2].finish('new');
    expect((await after).hash).toBe('new');
    cuts[0].finish('old');
    cuts[1].finish('old');
    await Promise.all([before, lone]);
    expect(cache.cached(source, at(0))?.hash).toBe('new');
    expect(cache.cached(source, at(1))).toBeUndefined();
  });

  it('does not keep a failure', async () => {
    const cache = new TileCache(1e6);
    const slow = slowSource();
    const failing = cache.get(slow.source, at(0), client());
    slow.cuts[0].fail(new Error('no luck'));
    await expect(failing).rejects.toThrow('no luck');
    await fill(cache, slow, at(0));
    expect(slow.cuts).toHaveLength(2);
  });

  it('stays within its bytes by dropping what was used longest ago', async () => {
    const cache = new TileCache(100_000);
    const slow = slowSource();
    for (let x = 0; x < 50; x++) {
      await fill(cache, slow, at(x));
      expect(cache.cached(slow.source, at(0))).toBeDefined();
      expect(cache.bytes).toBeLessThanOrEqual(100_000);
    }
    expect(cache.size).toBe(9);
    expect(cache.cached(slow.source, at(1))).toBeUndefined();
  });

  it('tells apart all that a tile depends on', async () => {
    const cache = new TileCache(1e6);
    const slow = slowSource();
    await fill(cache, slow, at(0));
    for (const rest of [
      { z: 8 },
      { y: 1 },
      { encodings: ['gzip'] },
      { fields: [] },
      { filter: { type: 'constant', value: true } },
      { parameters: { year: '2020' } },
    ]) {
      expect(cache.cached(slow.source, at(0, rest))).toBeUndefined();
    }
    expect(cache.cached(slowSource().source, at(0))).toBeUndefined();
    expect(cache.cached(slow.source, at(0))).toBeDefined();
  });
});
