import type { Job } from './job.js';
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
export class Scheduler {
  readonly queue: FairQueue<Turn>;
  running = 0;
  private readonly concurrency: number;

  constructor({
    concurrency,
    maxLength = DEFAULT_QUEUE_LIMITS.maxLength,
    maxWaitMs = DEFAULT_QUEUE_LIMITS.maxWaitMs,
  }: SchedulerOptions) {
    this.concurrency = concurrency;
    this.queue = new FairQueue({ maxLength, maxWaitMs });
  }

  /** Rejects with `OverloadError` or `AbandonedError` if the work is never started. */
  async run<Result>(job: Job, work: () => Promise<Result>): Promise<Result> {
    await new Promise<void>((start, reject) => {
      this.queue.push(new Turn(job, start, reject));
      this.advance();
    });
    try {
      return await work();
    } finally {
      this.running--;
      this.advance();
    }
  }

  private advance(): void {
    while (this.running < this.concurrency && this.queue.length > 0) {
      const [turn] = this.queue.takeTurn();
      turn.job.waitedMs += performance.now() - turn.since;
      this.running++;
      turn.start();
    }
  }
}
