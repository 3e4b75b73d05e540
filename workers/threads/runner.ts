import { move, transferableSymbol, valueSymbol, workerData } from 'piscina';
import {
  type Batch,
  type Outcome,
  RELEASE,
  type ThreadData,
  Ticket,
  toFailure,
} from '../common/calls.js';
import { collectInSteps } from '../common/collect.js';
import { setDeadline } from '../cut/deadline.js';
import { forgetSnapshots } from '../snapshot/view.js';

/** A thread that has worked this long on a batch sends what it has and hands back the rest. */
const SLICE_MS = 4;

export interface TaskContext {
  /** The reading of `performance.now()` at which the task should give up. */
  deadline: number;
  /** Moves a buffer of the result to the caller rather than copying it. */
  transfer: (buffer: ArrayBuffer) => void;
}

export type Handler = (input: never, context: TaskContext) => unknown;
export type TaskTable = Record<string, Handler>;

/** A task whose module is imported at its first call: `lazy(() => import('./a.js'), 'name')`. */
export function lazy<Name extends string, Module extends Record<Name, Handler>>(
  load: () => Promise<Module>,
  name: Name,
): Module[Name] {
  let handler: Handler | undefined;
  const first: Handler = async (input, context) => (handler = (await load())[name])(input, context);
  const task: Handler = (input, context) => (handler ?? first)(input, context);
  return task as Module[Name];
}

/** Makes the function that piscina calls on a thread with these tasks. */
export function serveTasks(
  tasks: TaskTable,
): (message: Batch | typeof RELEASE) => Promise<unknown> {
  // A task that awaits must not let the next batch start beside it.
  let previous: Promise<unknown> = Promise.resolve();
  return (message) =>
    (previous = previous.then(() => (message === RELEASE ? release() : runBatch(tasks, message))));
}

function release(): void {
  forgetSnapshots();
  void collectInSteps();
}

async function runBatch(tasks: TaskTable, batch: Batch): Promise<unknown> {
  const { tickets, deadlineMs } = workerData as ThreadData;
  const outcomes: Outcome[] = batch.tasks.map(() => null);
  const buffers: ArrayBuffer[] = [];
  const context: TaskContext = {
    deadline: Infinity,
    transfer: (buffer) => buffers.push(buffer),
  };

  let start = performance.now();
  const sliceEnd = start + SLICE_MS;
  for (let i = 0; i < outcomes.length && start < sliceEnd; i++) {
    const ticket = batch.firstTicket + i;
    const found = Atomics.compareExchange(tickets, ticket, Ticket.Waiting, Ticket.Running);
    if (found !== Ticket.Waiting) continue;
    context.deadline = start + deadlineMs;
    setDeadline(context.deadline);
    let outcome: Outcome;
    try {
      const value = tasks[batch.tasks[i]](batch.inputs[i] as never, context);
      outcome = { ms: 0, value: value instanceof Promise ? await value : value };
    } catch (error) {
      outcome = { ms: 0, failure: toFailure(error) };
    }
    Atomics.store(tickets, ticket, Ticket.Done);
    const end = performance.now();
    outcome.ms = end - start;
    outcomes[i] = outcome;
    start = end;
  }
  if (buffers.length === 0) return outcomes;
  return move({ [transferableSymbol]: buffers, [valueSymbol]: outcomes });
}
