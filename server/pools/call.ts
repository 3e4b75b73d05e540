import type { InputOf, ResultOf, TaskTable } from '../../workers/protocol.js';
import type { Job } from './job.js';
import { Waiter } from './queue.js';

export interface RunOptions {
  /** Buffers of the input to move rather than copy. Such a call is never run again. */
  transfer?: ArrayBuffer[];
}

/** Runs the tasks of one table in workers/threads/. A `UserError` arrives as it was thrown. */
export interface Pool<Tasks extends TaskTable> {
  run<Name extends keyof Tasks & string>(
    task: Name,
    input: InputOf<Tasks[Name]>,
    job?: Job,
    options?: RunOptions,
  ): Promise<ResultOf<Tasks[Name]>>;
}

/** One run of a task, from the queue to its result. */
export class Call extends Waiter {
  /** Whether a dying thread has already taken one attempt with it. */
  retried = false;

  constructor(
    readonly task: string,
    readonly input: unknown,
    job: Job,
    readonly options: RunOptions | undefined,
    readonly resolve: (value: unknown) => void,
    reject: (error: Error) => void,
  ) {
    super(job, reject);
  }
}
