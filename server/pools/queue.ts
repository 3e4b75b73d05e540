import { UserError } from '../../workers/common/errors.js';
import { AbandonedError, type Job } from './job.js';

export interface QueueLimits {
  maxLength: number;
  maxWaitMs: number;
}

/** Generous, as a map does not ask again for a tile that was refused. */
export const DEFAULT_QUEUE_LIMITS: Readonly<QueueLimits> = { maxLength: 10_000, maxWaitMs: 30_000 };

export const NO_QUEUE_LIMITS: Readonly<QueueLimits> = { maxLength: Infinity, maxWaitMs: Infinity };

/** The queue's refusal: a 503 with `Retry-After`. */
export class OverloadError extends UserError {
  constructor() {
    super('the server is overloaded; try again shortly', 'unavailable');
  }
}

// Made once: under overload, a stack trace for each refusal would cost more than the refusal.
const OVERLOADED = new OverloadError();
const ABANDONED = new AbandonedError('Nobody waits for the result.');

/** Something in a queue. Its lane is a list linked through it, so it can leave from anywhere. */
export class Waiter {
  readonly since = performance.now();
  /** How many were before it in its lane when it joined. */
  ahead = 0;
  lane: Lane | undefined;
  previous: Waiter | undefined;
  next: Waiter | undefined;

  constructor(
    readonly job: Job,
    readonly reject: (error: Error) => void,
  ) {}
}

interface Lane {
  name: string;
  length: number;
  first?: Waiter;
  last?: Waiter;
}

/** A queue whose lanes take turns. It rejects the waiters that it refuses or drops. */
export class FairQueue<T extends Waiter> {
  length = 0;
  shed = 0;
  abandoned = 0;
  /** The lanes that hold something, in the order of their turns. */
  private lanes = new Map<string, Lane>();
  private expiry: NodeJS.Timeout | undefined;

  constructor(private readonly limits: QueueLimits) {}

  push(waiter: T): void {
    if (!waiter.job.abandoned && !this.admits(waiter)) return this.refuse(waiter);
    const lane = this.laneOf(waiter);
    waiter.ahead = lane.length;
    this.link(waiter, lane, lane.last, undefined);
    waiter.job.onAbandon(() => {
      if (waiter.lane) this.drop(waiter);
    });
  }

  /** Returns a waiter that was taken but not served to the head of its lane, and the lane its turn. */
  putBack(waiter: T): void {
    if (waiter.job.abandoned) return this.drop(waiter);
    const lane = this.laneOf(waiter);
    this.link(waiter, lane, undefined, lane.first);
    if (this.lanes.keys().next().value === lane.name) return;
    this.lanes = new Map([[lane.name, lane], ...this.lanes]);
  }

  /** Takes waiters from the lane whose turn it is: as many as `count` says, one at least. */
  takeTurn(count?: (first: T) => number): T[] {
    const [lane] = this.lanes.values();
    const taken: T[] = [];
    if (!lane) return taken;
    const wanted = count?.(lane.first as T) ?? 1;
    do {
      taken.push(lane.first as T);
      this.unlink(lane.first as T);
    } while (lane.first && taken.length < wanted);
    if (lane.first && this.lanes.size > 1) {
      this.lanes.delete(lane.name);
      this.lanes.set(lane.name, lane);
    }
    return taken;
  }

  /** Ends a waiter whose job was abandoned. */
  drop(waiter: T): void {
    this.unlink(waiter);
    this.abandoned++;
    waiter.reject(ABANDONED);
  }

  oldestSince(): number {
    let oldest = Infinity;
    for (const { first } of this.lanes.values()) oldest = Math.min(oldest, first?.since ?? oldest);
    return oldest;
  }

  rejectAll(error: Error): void {
    while (this.length > 0) this.takeTurn()[0].reject(error);
  }

  private admits(waiter: T): boolean {
    const lane = this.lanes.get(waiter.job.lane);
    if (lane?.first) {
      // Refuse at once what would only expire. The first waiter shows the lane's pace, once it
      // has waited long enough for that to be more than a hiccup.
      const waited = waiter.since - lane.first.since;
      const expectedWait = (waited / (lane.first.ahead + 1)) * lane.length;
      const { maxWaitMs } = this.limits;
      if (waited > maxWaitMs / 4 && expectedWait > maxWaitMs * 0.8) return false;
    }
    if (this.length < this.limits.maxLength) return true;

    // A full queue makes room at the cost of its longest lane, so a flood shuts out only itself.
    let longest = lane;
    for (const other of this.lanes.values()) {
      if (other.length > (longest?.length ?? 0)) longest = other;
    }
    if (!longest?.last || longest.length <= (lane?.length ?? 0) + 1) return false;
    this.refuse(longest.last);
    return true;
  }

  private refuse(waiter: Waiter): void {
    this.unlink(waiter);
    this.shed++;
    waiter.reject(OVERLOADED);
  }

  private expire(): void {
    const oldestAllowed = performance.now() - this.limits.maxWaitMs;
    for (const lane of this.lanes.values()) {
      while (lane.first && lane.first.since < oldestAllowed) this.refuse(lane.first);
    }
    if (this.length > 0) return;
    clearInterval(this.expiry);
    this.expiry = undefined;
  }

  private laneOf({ job }: Waiter): Lane {
    let lane = this.lanes.get(job.lane);
    if (!lane) {
      lane = { name: job.lane, length: 0, first: undefined, last: undefined };
      this.lanes.set(job.lane, lane);
    }
    return lane;
  }

  private link(waiter: Waiter, lane: Lane, previous?: Waiter, next?: Waiter): void {
    waiter.lane = lane;
    waiter.previous = previous;
    waiter.next = next;
    if (previous) previous.next = waiter;
    else lane.first = waiter;
    if (next) next.previous = waiter;
    else lane.last = waiter;
    lane.length++;
    this.length++;
    if (!this.expiry && this.limits.maxWaitMs < Infinity) {
      this.expiry = setInterval(() => this.expire(), this.limits.maxWaitMs / 50).unref();
    }
  }

  private unlink(waiter: Waiter): void {
    const { lane, previous, next } = waiter;
    if (!lane) return;
    if (previous) previous.next = next;
    else lane.first = next;
    if (next) next.previous = previous;
    else lane.last = previous;
    waiter.lane = waiter.previous = waiter.next = undefined;
    this.length--;
    if (--lane.length === 0) this.lanes.delete(lane.name);
  }
}
