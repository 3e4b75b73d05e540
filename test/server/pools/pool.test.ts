import { describe, expect, it, onTestFinished } from 'vitest';
import { AbandonedError, Job } from '../../../dist/server/pools/job.js';
import { PinnedPool } from '../../../dist/server/pools/pinned.js';
import { OverloadError } from '../../../dist/server/pools/queue.js';
import { UserError } from '../../../dist/workers/common/errors.js';
import { createGate, file, outcome, sharedCounter, startPool, until } from './fixtures.js';

const range = (length) => Array.from({ length }, (_, i) => i);

/** Shows the pool that the default lane's calls are cheap, so that it batches them. */
const prime = (pool) => Promise.all(range(200).map((i) => pool.run('echo', i)));

async function block(pool) {
  const gate = createGate();
  const call = pool.run('wait', gate.cells, new Job('blocker'));
  await gate.reached();
  return { call, open: gate.open };
}

describe('a pool', () => {
  it('answers thousands of calls, each with its own result, on a fixed number of threads', async () => {
    const pool = startPool({ size: 2 });
    const lanes = range(3000).map((i) => pool.run('echo', i, new Job(`lane ${i % 3}`)));
    expect(await Promise.all(lanes)).toEqual(range(3000));
    const ids = await Promise.all(range(500).map(() => pool.run('threadId')));
    expect(new Set(ids).size).toBeLessThanOrEqual(2);
    expect(pool.threads).toHaveLength(2);
  });

  it('brings errors across with their kind, and fails no neighbour', async () => {
    const pool = startPool();
    await prime(pool);
    const calls = [pool.run('refuse'), pool.run('fail'), pool.run('echo', 1)];
    const [refusal, bug, value] = await Promise.all(calls.map(outcome));
    expect(refusal).toBeInstanceOf(UserError);
    expect(refusal).toMatchObject({ message: 'No such thing.', fault: 'not-found' });
    expect(bug).not.toBeInstanceOf(UserError);
    expect(bug).toMatchObject({ code: 'E_BUG', stack: expect.stringContaining('fixture-thread') });
    expect(value).toBe(1);
  });

  it('moves buffers both ways', async () => {
    const pool = startPool({ batching: false });
    const bytes = Uint8Array.of(1, 2, 3);
    const reversed = await pool.run('reverse', bytes, undefined, { transfer: [bytes.buffer] });
    expect([...reversed]).toEqual([3, 2, 1]);
    expect(bytes.length).toBe(0);
  });

  it('lets idle threads exit, and starts another when needed', async () => {
    const pool = startPool({ batching: false, idleMs: 20 });
    const first = await pool.run('threadId');
    await until(() => pool.threads.length === 0);
    expect(await pool.run('threadId')).not.toBe(first);
  });

  it("imports a thread's module, as Node aborts if a thread is stopped while requiring one", async () => {
    expect(await startPool().run('wasRequired')).toBe(false);
  });

  it('ends queued, running and later calls when it closes', async () => {
    const pool = startPool();
    const calls = [(await block(pool)).call, pool.run('echo', 1)].map(outcome);
    await pool.close();
    for (const error of await Promise.all([...calls, outcome(pool.run('echo', 2))])) {
      expect(error).toMatchObject({ fault: 'unavailable' });
    }
  });
});

describe('scheduling', () => {
  it('serves a quiet lane long before a flood has drained', async () => {
    const pool = startPool();
    const { open } = await block(pool);
    const counter = sharedCounter();
    const flood = range(2000).map(() => pool.run('count', counter, new Job('flood')));
    const quiet = pool.run('count', counter, new Job('quiet'));
    open();
    expect(await quiet).toBeLessThan(100);
    await Promise.all(flood);
  });

  it('keeps the turn of a lane whose call was taken back from behind a slow one', async () => {
    const pool = startPool();
    await prime(pool);
    const counter = sharedCounter();
    range(30).forEach(() => outcome(pool.run('countSlowly', counter, new Job('flood'))));
    expect(await pool.run('count', counter, new Job('quiet'))).toBeLessThan(5);
  });

  it('moves calls that wait behind a slow one to a free thread', async () => {
    const pool = startPool({ size: 2 });
    await prime(pool);
    const gate = createGate();
    const slow = pool.run('wait', gate.cells);
    expect(await Promise.all(range(60).map((i) => pool.run('echo', i)))).toEqual(range(60));
    gate.open();
    await slow;
  });

  it('never runs an abandoned call, whether it is queued or already with a thread', async () => {
    const pool = startPool();
    await prime(pool);
    const gate = createGate();
    const counter = sharedCounter();
    const slow = pool.run('wait', gate.cells);
    const jobs = range(100).map(() => new Job(''));
    const calls = jobs.map((job) => outcome(pool.run('count', counter, job)));
    expect(pool.threads[0].held().length).toBeGreaterThan(1);
    jobs.forEach((job) => job.abandon());
    for (const error of await Promise.all(calls)) expect(error).toBeInstanceOf(AbandonedError);
    gate.open();
    await slow;
    expect(await pool.run('count', counter)).toBe(0);
    expect(pool.queue.abandoned).toBe(100);
  });

  it('keeps the thread whose running call is abandoned', async () => {
    const pool = startPool();
    const gate = createGate();
    const job = new Job('');
    const call = pool.run('wait', gate.cells, job);
    await gate.reached();
    job.abandon();
    gate.open();
    expect(await call).toBe(await pool.run('threadId'));
  });

  it('refuses what exceeds the queue while its thread is still busy, and then recovers', async () => {
    const pool = startPool({ batching: false, limits: { maxLength: 5, maxWaitMs: 60_000 } });
    const { open } = await block(pool);
    const admitted = range(5).map((i) => pool.run('echo', i));
    await expect(pool.run('echo', 5)).rejects.toBeInstanceOf(OverloadError);
    open();
    expect(await Promise.all(admitted)).toEqual(range(5));
    expect(await pool.run('echo', 6)).toBe(6);
  });

  it('refuses a call that has waited too long behind a slow one', async () => {
    const pool = startPool({ limits: { maxLength: 100, maxWaitMs: 200 } });
    const gate = createGate();
    void outcome(pool.run('wait', gate.cells));
    await new Promise(setImmediate);
    await expect(pool.run('echo', 1)).rejects.toBeInstanceOf(OverloadError);
  });
});

describe.each([
  ['crashes', 'crash', {}, /crashed/],
  ['runs out of memory', 'exhaust', { heapMb: 32 }, /out of memory.*max-old-space-size/],
  ['never returns', 'spin', { deadlineMs: 100 }, /longer than 0.1 s/],
])('a task that %s', (_, task, options, message) => {
  it('fails alone, and the pool heals', async () => {
    const pool = startPool(options);
    await prime(pool);
    const before = await pool.run('threadId');
    const calls = range(40).map((i) => outcome(pool.run(i === 3 ? task : 'echo', i === 3 ? 0 : i)));
    const results = await Promise.all(calls);
    expect(results[3].message).toMatch(message);
    expect(results.with(3, 3)).toEqual(range(40));
    expect(await pool.run('threadId')).not.toBe(before);
    expect(pool.deaths).toBe(1);
  });
});

describe('failures', () => {
  it('spare bystanders even when many tasks crash', async () => {
    const pool = startPool();
    await prime(pool);
    const crashes = (i) => i % 4 === 3;
    const calls = range(16).map((i) => (crashes(i) ? pool.run('crash') : pool.run('echo', i)));
    const results = await Promise.all(calls.map(outcome));
    expect(results).toEqual(range(16).map((i) => (crashes(i) ? expect.any(Error) : i)));
  });

  it('cost no thread when a task gives up at its deadline', async () => {
    const pool = startPool({ deadlineMs: 100 });
    await expect(pool.run('spinUntilDeadline')).rejects.toThrow('Out of time.');
    expect(pool.deaths).toBe(0);
  });

  it('end in an error, not a loop, when threads cannot start', async () => {
    const pool = startPool({ file: new URL('./missing.js', import.meta.url) });
    await expect(pool.run('echo', 1)).rejects.toThrow(/crashed/);
    expect(pool.deaths).toBe(2);
  });

  it('never make a task with side effects run twice', async () => {
    const pool = startPool({ batching: false });
    const gate = createGate();
    gate.open();
    const [crash, next] = [pool.run('crash', gate.cells), pool.run('echo', 1)];
    await expect(crash).rejects.toThrow(/crashed/);
    expect(await next).toBe(1);
    expect(gate.cells[0]).toBe(1);
  });
});

describe('a pinned pool', () => {
  it('keeps a lane on one thread, and calls without a job on another', async () => {
    const pool = new PinnedPool({ file, size: 3 });
    onTestFinished(async () => void (await Promise.all(pool.members.map((m) => m.close()))));
    const { call, open } = await block(pool);
    const own = await pool.run('threadId');
    const later = range(10).map(() => pool.run('threadId', null, new Job('blocker')));
    open();
    expect(new Set(await Promise.all(later))).toEqual(new Set([await call]));
    expect(own).not.toBe(await call);
  });
});
