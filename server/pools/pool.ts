import { fromFailure, type Outcome, Ticket } from '../../workers/common/calls.js';
import type { InputOf, ResultOf, TaskTable } from '../../workers/protocol.js';
import { Call, type Pool, type RunOptions } from './call.js';
import { closedError, deadlineError, explainDeath } from './failures.js';
import { Job } from './job.js';
import type { PoolMeter } from './meter.js';
import { FairQueue, NO_QUEUE_LIMITS, type QueueLimits } from './queue.js';
import { MAX_BATCH_SIZE, MAX_BATCHES, Thread, type ThreadOptions } from './thread.js';

/** A batch holds about this much work, which is also a lane's turn. */
const BATCH_MS = 1;
/** How often busy threads are looked at, and how long a call may wait behind a slow one. */
const WATCH_MS = 20;
/** A task should give up at its deadline. One that goes on this much longer loses its thread. */
const GRACE_MS = 1000;

export interface PoolOptions extends ThreadOptions {
  size: number;
  limits?: QueueLimits;
  /** Hand threads several calls at a time. For short tasks that are safe to run twice. */
  batching?: boolean;
  /** A thread that is idle this long exits. */
  idleMs?: number;
}

/** A fair queue before a fixed number of threads, which start when they are first needed. */
export class ThreadPool<Tasks extends TaskTable> implements Pool<Tasks>, PoolMeter {
  readonly queue: FairQueue<Call>;
  readonly threads: Thread[] = [];
  /** Threads that crashed, ran out of memory or were stopped at a deadline. */
  deaths = 0;
  onTimed: PoolMeter['onTimed'];
  /** What a call of each lane has lately cost. */
  private readonly costs = new Map<string, number>();
  private dispatchDue = false;
  private watcher: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(private readonly options: PoolOptions) {
    this.queue = new FairQueue(options.limits ?? NO_QUEUE_LIMITS);
  }

  get workers(): number {
    return this.threads.length;
  }

  get busy(): number {
    return this.threads.filter((thread) => thread.batches.length > 0).length;
  }

  run<Name extends keyof Tasks & string>(
    task: Name,
    input: InputOf<Tasks[Name]>,
    job = new Job(''),
    options?: RunOptions,
  ): Promise<ResultOf<Tasks[Name]>> {
    return new Promise((resolve, reject) => {
      if (this.closed) throw closedError();
      const call = new Call(task, input, job, options, resolve as Call['resolve'], reject);
      this.queue.push(call);
      if (!this.options.batching) return this.dispatch();
      job.onAbandon(() => this.recallAbandoned(call));
      // Requests that arrive in one turn of the event loop share a message.
      if (this.queue.length >= MAX_BATCH_SIZE / 2) this.dispatch();
      else this.dispatchSoon();
    });
  }

  /** Starts threads ahead of their first task. */
  warm(count = this.options.size): void {
    while (!this.closed && this.threads.length < Math.min(count, this.options.size)) this.spawn();
  }

  /** Whether a call made before that reading of `performance.now()` has yet to end. */
  holdsCallFrom(moment: number): boolean {
    const held = this.threads.flatMap((thread) => thread.held());
    return this.queue.oldestSince() < moment || held.some(({ call }) => call.since < moment);
  }

  async close(): Promise<void> {
    this.closed = true;
    clearInterval(this.watcher);
    this.queue.rejectAll(closedError());
    const threads = this.threads.splice(0);
    for (const { call } of threads.flatMap((thread) => thread.held())) call.reject(closedError());
    await Promise.all(threads.map((thread) => thread.stop()));
  }

  private dispatchSoon(): void {
    if (this.dispatchDue) return;
    this.dispatchDue = true;
    setImmediate(() => {
      this.dispatchDue = false;
      this.dispatch();
    });
  }

  private dispatch(): void {
    while (this.queue.length > 0) {
      const thread = this.freeThread();
      if (!thread) return;
      thread.send(this.queue.takeTurn(this.batchSize));
      this.watch();
    }
  }

  private freeThread(): Thread | undefined {
    const idle = this.threads.find((thread) => thread.batches.length === 0);
    if (idle) return idle;
    if (this.threads.length < this.options.size) return this.spawn();
    if (!this.options.batching) return undefined;
    // A second batch spares a thread the wait for its next, but not behind a slow call.
    const lately = performance.now() - WATCH_MS;
    return this.threads.find((t) => t.batches.length < MAX_BATCHES && t.lastActive > lately);
  }

  private readonly batchSize = (first: Call): number => {
    // A call on its second attempt travels alone, so that no neighbour's crash can take it.
    if (!this.options.batching || first.retried) return 1;
    const cost = this.costs.get(first.job.lane) ?? BATCH_MS;
    return Math.min(MAX_BATCH_SIZE, Math.floor(BATCH_MS / cost));
  };

  private spawn(): Thread {
    const thread = new Thread(this.options, {
      onReply: (calls, outcomes) => this.settle(calls, outcomes),
      onDeath: (dead, error) => this.bury(dead, explainDeath(error)),
    });
    this.threads.push(thread);
    this.watch();
    return thread;
  }

  private settle(calls: (Call | null)[], outcomes: Outcome[]): void {
    const now = performance.now();
    const unstarted: Call[] = [];
    calls.forEach((call, i) => {
      const outcome = outcomes[i];
      if (!call) return;
      if (!outcome) return void unstarted.push(call);
      const { job } = call;
      const waitedMs = Math.max(0, now - call.since - outcome.ms);
      job.waitedMs += waitedMs;
      this.onTimed?.(waitedMs, outcome.ms);
      if (this.options.batching) this.noteCost(job.lane, outcome.ms);
      if (outcome.failure) call.reject(fromFailure(outcome.failure));
      else call.resolve(outcome.value);
    });
    this.putBack(unstarted);
  }

  private noteCost(lane: string, ms: number): void {
    if (this.costs.size > 10_000) this.costs.clear();
    const cost = this.costs.get(lane) ?? ms;
    this.costs.set(lane, cost + (ms - cost) / 8);
  }

  private putBack(calls: Call[]): void {
    for (const call of calls.reverse()) this.queue.putBack(call);
    this.dispatch();
  }

  private recallAbandoned(call: Call): void {
    if (this.threads.some((thread) => thread.recall(call).length > 0)) this.queue.drop(call);
  }

  /** Fails the call that a dead thread was running, and gives the bystanders another go. */
  private bury(thread: Thread, error: Error): void {
    this.deaths++;
    this.retire(thread);
    const held = thread.held();
    const hasCulprit = held.some(({ state }) => state === Ticket.Running);
    const bystanders: Call[] = [];
    for (const { call, state } of held) {
      const lostAttempt = state === Ticket.Done || !hasCulprit;
      const repeatable = this.options.batching || state === Ticket.Waiting;
      // A death with a culprit rids us of that call, so only the others could repeat without end.
      const spent = call.options?.transfer || (!hasCulprit && call.retried);
      if (state === Ticket.Running || !repeatable || spent) call.reject(error);
      else bystanders.push(call);
      call.retried ||= lostAttempt;
    }
    this.putBack(bystanders);
  }

  private retire(thread: Thread): void {
    this.threads.splice(this.threads.indexOf(thread), 1);
    void thread.stop();
  }

  private watch(): void {
    const { batching, idleMs } = this.options;
    if (this.watcher || !(batching || idleMs)) return;
    this.watcher = setInterval(() => this.inspect(), idleMs ? idleMs / 4 : WATCH_MS).unref();
  }

  private inspect(): void {
    const { batching, deadlineMs = Infinity, idleMs = Infinity } = this.options;
    const now = performance.now();
    for (const thread of [...this.threads]) {
      const quietMs = now - thread.lastActive;
      if (thread.batches.length === 0) {
        if (quietMs > idleMs) this.retire(thread);
      } else if (batching && quietMs > WATCH_MS) {
        const isRunning = thread.held().some(({ state }) => state === Ticket.Running);
        // Time spent starting or collecting is no task's fault.
        if (!isRunning) thread.lastActive = now;
        else if (quietMs > deadlineMs + GRACE_MS) this.bury(thread, deadlineError(deadlineMs));
        else this.putBack(thread.recall());
      }
    }
    if (this.threads.some((thread) => idleMs < Infinity || thread.batches.length > 0)) return;
    clearInterval(this.watcher);
    this.watcher = undefined;
  }
}
