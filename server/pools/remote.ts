import type { Piscina } from 'piscina';
import { fromFailure, type Outcome } from '../../workers/common/calls.js';
import type { InputOf, RemoteTasks, ResultOf } from '../../workers/protocol.js';
import type { Pool } from './call.js';
import { closedError } from './failures.js';
import { startPiscina } from './piscina.js';

/**
 * One thread, started at the first call, for tasks that wait on the network. It has no queue, so
 * that a slow origin holds up no other: put a `Scheduler` before it for each.
 */
export class RemotePool implements Pool<RemoteTasks> {
  private piscina: Piscina<unknown, NonNullable<Outcome>> | undefined;
  private isClosed = false;

  constructor(private readonly file: URL) {}

  async run<Name extends keyof RemoteTasks>(
    task: Name,
    input: InputOf<RemoteTasks[Name]>,
  ): Promise<ResultOf<RemoteTasks[Name]>> {
    if (this.isClosed) throw closedError();
    const { value, failure } = await (this.piscina ??= this.start()).run({ task, input });
    if (failure) throw fromFailure(failure);
    return value as ResultOf<RemoteTasks[Name]>;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.piscina?.destroy();
  }

  private start(): Piscina<unknown, NonNullable<Outcome>> {
    const piscina = startPiscina<unknown, NonNullable<Outcome>>(this.file, { capacity: 2 ** 20 });
    // A thread that dies is replaced, and the calls that it held are rejected.
    piscina.on('error', () => {});
    return piscina;
  }
}
