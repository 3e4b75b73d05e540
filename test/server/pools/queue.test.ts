import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { AbandonedError, Job } from '../../../server/pools/job.js';
import { FairQueue, OverloadError, Waiter } from '../../../server/pools/queue.js';
import { Scheduler } from '../../../server/pools/scheduler.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function join(queue, lane) {
  const errors = [];
  const waiter = Object.assign(new Waiter(new Job(lane), (e) => errors.push(e)), { errors });
  queue.push(waiter);
  return waiter;
}

describe('the queue', () => {
  it('takes turns between lanes', () => {
    const queue = new FairQueue({ maxLength: 100, maxWaitMs: 1000 });
    for (const lane of 'aaaabbc') join(queue, lane);
    const order = Array.from({ length: 7 }, () => queue.takeTurn()[0].job.lane);
    expect(order.join('')).toBe('abcabaa');
  });

  it('when full, refuses the flood and makes room for another lane', () => {
    const queue = new FairQueue({ maxLength: 4, maxWaitMs: 1000 });
    const waiters = [...'aaaaab'].map((lane) => join(queue, lane));
    expect(waiters.map(({ errors }) => errors.length)).toEqual([0, 0, 0, 1, 1, 0]);
    expect(queue).toMatchObject({ length: 4, shed: 2 });
  });

  it('refuses a waiter once its time is up', () => {
    const queue = new FairQueue({ maxLength: 4, maxWaitMs: 1000 });
    const { errors } = join(queue, 'a');
    vi.advanceTimersByTime(990);
    expect(errors).toEqual([]);
    vi.advanceTimersByTime(40);
    expect(errors).toEqual([expect.any(OverloadError)]);
  });

  it('under lasting overload refuses on arrival, and still has work at every moment', () => {
    const queue = new FairQueue({ maxLength: 1e6, maxWaitMs: 1000 });
    const admitted = [];
    for (let ms = 0; ms < 10_000; ms++) {
      admitted.push(...[...'aaa'].map((a) => join(queue, a)).filter((w) => !w.errors.length));
      expect(queue.takeTurn()).toHaveLength(1);
      vi.advanceTimersByTime(1);
    }
    expect(admitted.filter(({ errors }) => errors.length > 0)).toEqual([]);
    expect(queue.shed).toBeGreaterThan(18_000);
  });

  it('ends every waiter exactly once, and keeps the order within a lane', () => {
    const step = fc.tuple(fc.constantFrom('join', 'join', 'take', 'leave', 'wait'), fc.nat(50));
    const property = fc.property(fc.array(step, { size: 'large' }), (steps) => {
      const queue = new FairQueue({ maxLength: 6, maxWaitMs: 100 });
      const [waiters, served] = [[], []];
      for (const [action, n] of steps) {
        if (action === 'join') waiters.push(join(queue, `${n % 3}`));
        if (action === 'take') served.push(...queue.takeTurn(() => n % 3));
        if (action === 'leave') waiters[n % waiters.length]?.job.abandon();
        if (action === 'wait') vi.advanceTimersByTime(n);
        expect(queue.length).toBeLessThanOrEqual(6);
      }
      while (queue.length > 0) served.push(...queue.takeTurn());
      for (const lane of '012') {
        const inLane = (waiter) => waiter.job.lane === lane;
        const spared = waiters.filter(inLane).filter(({ errors }) => errors.length === 0);
        const indices = (list) => list.map((waiter) => waiters.indexOf(waiter));
        expect(indices(served.filter(inLane))).toEqual(indices(spared));
      }
      expect(waiters.every(({ errors }) => errors.length <= 1)).toBe(true);
    });
    fc.assert(property, { seed: 4 });
  });
});

describe('a scheduler', () => {
  it('runs so many at a time, skips the abandoned and survives failures', async () => {
    const scheduler = new Scheduler({ concurrency: 2 });
    const started = [];
    const jobs = [0, 1, 2, 3].map(() => new Job('a'));
    const work = (i) => async () => {
      started.push(i);
      await new Promise((resolve) => setTimeout(resolve, 10));
      if (i < 2) throw new Error('failed');
      return i;
    };
    const results = jobs.map((job, i) => scheduler.run(job, work(i)).catch((error) => error));
    jobs[2].abandon();
    await vi.advanceTimersByTimeAsync(5);
    expect(started).toEqual([0, 1]);
    await vi.advanceTimersByTimeAsync(20);
    expect(started).toEqual([0, 1, 3]);
    expect((await Promise.all(results)).slice(2)).toEqual([expect.any(AbandonedError), 3]);
    expect(jobs[3].waitedMs).toBe(10);
  });
});
