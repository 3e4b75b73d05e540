import type { Job } from './job.js';
import type { PoolMeter } from './meter.js';
import { DEFAULT_QUEUE_LIMITS, FairQueue, type QueueLimits, Waiter } from './queue.js';

export interface SchedulerOptions extends Partial<QueueLimits> {
  concurrency: number;
}

class Turn extends Waiter {
  constructor(
    job: Job,
    readonly start: () => void,
    reject: (error: Error) => void,
  ) {
    super(job, reject);
  }
}

/** Puts the fair, bounded queue before anything scarce, such as a database's connections. */
export class Scheduler implements PoolMeter {
  readonly queue: FairQueue<Turn>;
  readonly workers: number;
  busy = 0;
  onTimed: PoolMeter['onTimed'];

  constructor({
    concurrency,
    maxLength = DEFAULT_QUEUE_LIMITS.maxLength,
    maxWaitMs = DEFAULT_QUEUE_LIMITS.maxWaitMs,
  }: SchedulerOptions) {
    this.workers = concurrency;
    this.queue = new FairQueue({ maxLength, maxWaitMs });
  }

  /** Rejects with `OverloadError` or `AbandonedError` if the work is never started. */
  async run<Result>(job: Job, work: () => Promise<Result>): Promise<Result> {
    const asked = performance.now();
    await new Promise<void>((start, reject) => {
      this.queue.push(new Turn(job, start, reject));
      this.advance();
    });
    const started = performance.now();
    job.waitedMs += started - asked;
    try {
      return await work();
    } finally {
      this.onTimed?.(started - asked, performance.now() - started);
      this.busy--;
      this.advance();
    }
  }

  private advance(): void {
    while (this.busy < this.workers && this.queue.length > 0) {
      const [turn] = this.queue.takeTurn();
      this.busy++;
      turn.start();
    }
  }
}
