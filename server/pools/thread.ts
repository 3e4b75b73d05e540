import type { Piscina } from 'piscina';
import {
  type Batch,
  type Outcome,
  RELEASE,
  type ThreadData,
  Ticket,
} from '../../workers/common/calls.js';
import type { Call } from './call.js';
import { startPiscina } from './piscina.js';

export const MAX_BATCH_SIZE = 16;
export const MAX_BATCHES = 2;

export interface ThreadOptions {
  /** A module that exports `serveTasks(...)` by default. */
  file: URL;
  deadlineMs?: number;
  heapMb?: number;
}

export interface ThreadEvents {
  /** Calls that were recalled are null in `calls`. */
  onReply(calls: (Call | null)[], outcomes: Outcome[]): void;
  onDeath(thread: Thread, error: unknown): void;
}

interface SentBatch {
  firstTicket: number;
  calls: (Call | null)[];
}

/**
 * One worker thread and the calls in its hands. It is a piscina of one, because a larger piscina
 * cannot be told which worker to use, to release or to stop.
 */
export class Thread {
  /** Oldest first. */
  readonly batches: SentBatch[] = [];
  /** When it last finished a batch, or was given one while it had none. */
  lastActive = performance.now();
  private readonly tickets = new Int32Array(
    new SharedArrayBuffer(MAX_BATCHES * MAX_BATCH_SIZE * Int32Array.BYTES_PER_ELEMENT),
  );
  private readonly piscina: Piscina<Batch | typeof RELEASE, Outcome[]>;
  private releasing: Promise<unknown> | undefined;
  private stopped = false;

  constructor(
    { file, deadlineMs = Infinity, heapMb }: ThreadOptions,
    private readonly events: ThreadEvents,
  ) {
    this.piscina = startPiscina(file, {
      capacity: MAX_BATCHES + 1,
      heapMb,
      workerData: { tickets: this.tickets, deadlineMs } satisfies ThreadData,
    });
    this.piscina.on('error', (error) => this.die(error));
  }

  send(calls: Call[]): void {
    if (this.batches.length === 0) this.lastActive = performance.now();
    const firstTicket = this.batches[0]?.firstTicket === 0 ? MAX_BATCH_SIZE : 0;
    this.tickets.fill(Ticket.Waiting, firstTicket, firstTicket + calls.length);
    const sent: SentBatch = { firstTicket, calls };
    this.batches.push(sent);
    const batch: Batch = {
      firstTicket,
      tasks: calls.map((call) => call.task),
      inputs: calls.map((call) => call.input),
    };
    const transferList = calls[0].options?.transfer;
    this.piscina.run(batch, transferList && { transferList }).then(
      (outcomes) => {
        if (this.stopped) return;
        this.batches.splice(this.batches.indexOf(sent), 1);
        this.lastActive = performance.now();
        this.events.onReply(sent.calls, outcomes);
      },
      (error) => this.die(error),
    );
  }

  /** Takes back the calls that have not started: all of them, or only the one given. */
  recall(only?: Call): Call[] {
    const recalled: Call[] = [];
    for (const { firstTicket, calls } of this.batches) {
      calls.forEach((call, i) => {
        if (!call || (only && call !== only) || call.options?.transfer) return;
        const ticket = firstTicket + i;
        const found = Atomics.compareExchange(
          this.tickets,
          ticket,
          Ticket.Waiting,
          Ticket.Recalled,
        );
        if (found !== Ticket.Waiting) return;
        calls[i] = null;
        recalled.push(call);
      });
    }
    return recalled;
  }

  /** The calls in its hands, oldest first, each with the state of its ticket. */
  held(): { call: Call; state: number }[] {
    return this.batches.flatMap(({ firstTicket, calls }) =>
      calls.flatMap((call, i) =>
        call ? { call, state: Atomics.load(this.tickets, firstTicket + i) } : [],
      ),
    );
  }

  /** Has the thread let go of retired snapshots, after the work that it holds. */
  release(): Promise<unknown> {
    return (this.releasing ??= this.piscina
      .run(RELEASE)
      .catch((error) => this.die(error))
      .finally(() => (this.releasing = undefined)));
  }

  stop(): Promise<void> {
    this.stopped = true;
    return this.piscina.destroy();
  }

  private die(error: unknown): void {
    if (!this.stopped) this.events.onDeath(this, error);
  }
}
