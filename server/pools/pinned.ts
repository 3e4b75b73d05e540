import type { InputOf, ResultOf, TaskTable } from '../../workers/protocol.js';
import type { Pool, RunOptions } from './call.js';
import type { Job } from './job.js';
import { type PoolOptions, ThreadPool } from './pool.js';

/**
 * Runs the calls of a lane in order and always on the same thread, where they find the connections
 * that earlier ones opened. Calls without a job have a thread to themselves, and are never refused.
 */
export class PinnedPool<Tasks extends TaskTable> implements Pool<Tasks> {
  readonly members: ThreadPool<Tasks>[];

  constructor({ size, limits, ...options }: PoolOptions) {
    this.members = Array.from(
      { length: size },
      (_, i) => new ThreadPool({ ...options, size: 1, limits: i === 0 ? undefined : limits }),
    );
  }

  run<Name extends keyof Tasks & string>(
    task: Name,
    input: InputOf<Tasks[Name]>,
    job?: Job,
    options?: RunOptions,
  ): Promise<ResultOf<Tasks[Name]>> {
    const member = job ? 1 + (codeSum(job.lane) % (this.members.length - 1)) : 0;
    return this.members[member].run(task, input, job, options);
  }
}

function codeSum(text: string): number {
  let sum = 0;
  for (let i = 0; i < text.length; i++) sum += text.charCodeAt(i);
  return sum;
}
