import { type Fault, messageOf, UserError } from './errors.js';

/**
 * Each call handed to a thread has a ticket in shared memory. The thread and the pool race to take
 * a `Waiting` ticket, so a call can be recalled until the moment it starts, and after a crash the
 * tickets tell the culprit from the bystanders.
 */
export const Ticket = { Waiting: 0, Running: 1, Done: 2, Recalled: 3 } as const;

export interface ThreadData {
  tickets: Int32Array;
  /** How long a task may run. */
  deadlineMs: number;
}

/** Calls that travel in one message. Their tickets are consecutive. */
export interface Batch {
  firstTicket: number;
  tasks: string[];
  inputs: unknown[];
}

/** Asks a thread to let go of retired snapshots. */
export const RELEASE = 'release';

/** A thrown error, in a form that keeps its kind between threads. */
export interface Failure {
  message: string;
  fault?: Fault;
  stack?: string;
  code?: unknown;
}

/** Null for a call that the thread did not start. */
export type Outcome = { ms: number; value?: unknown; failure?: Failure } | null;

export function toFailure(error: unknown): Failure {
  if (error instanceof UserError) return { message: error.message, fault: error.fault };
  const { stack, code } = Object(error) as Partial<Failure>;
  return { message: messageOf(error), stack, code };
}

export function fromFailure({ message, fault, stack, code }: Failure): Error {
  return fault ? new UserError(message, fault) : Object.assign(new Error(message), { stack, code });
}
