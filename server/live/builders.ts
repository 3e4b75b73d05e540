import { fromFailure } from '../../workers/common/calls.js';
import type { ParsedWrite, ParseResult, WriteInput } from '../../workers/common/live/tasks.js';
import type { InputOf, LoadTasks, ResultOf } from '../../workers/protocol.js';
import { type Pools, Scheduler } from '../pools/index.js';
import { Job } from '../pools/job.js';
import { Grouper } from './grouper.js';

/** A task on fewer bytes takes some milliseconds at most. */
const MAX_SMALL_BYTES = 2 ** 18;
/** Background work on fewer bytes costs less than starting a thread of the load pool does. */
const MAX_MEDIUM_BYTES = 2 ** 23;
/** Freeing snapshots takes a collection on every thread, so the less is at stake the longer it waits. */
const RELEASE_NOW_BYTES = 2 ** 27;
const RELEASE_SOON_BYTES = 2 ** 24;
const RELEASE_DELAY_MS = 10_000;
const TYPICAL_GZIP_RATIO = 10;

type Task = keyof LoadTasks;

/** Shares the threads between the work of all live layers, so that no small write waits for long. */
export class Builders {
  /** Leaves one thread of the write pool to small tasks. */
  private readonly bulk = new Scheduler({
    concurrency: 1,
    maxLength: Infinity,
    maxWaitMs: Infinity,
  });
  private readonly smallBodies = new Grouper<WriteInput, ParseResult>(
    MAX_SMALL_BYTES,
    (inputs, bytes) => this.parseAll(inputs, bytes),
  );
  private droppedBytes = 0;
  private releaseTimer: NodeJS.Timeout | undefined;

  constructor(private readonly pools: Pools) {}

  /** Moves the body's buffer to a thread. Small bodies share a task. */
  async parse(input: WriteInput): Promise<ParsedWrite> {
    const { bytes, gunzipLimit } = input.body;
    const size = bytes.length * (gunzipLimit ? TYPICAL_GZIP_RATIO : 1);
    const [result] =
      size <= MAX_SMALL_BYTES
        ? [await this.smallBodies.add(input, size)]
        : await this.parseAll([input], size);
    if ('failure' in result) throw fromFailure(result.failure);
    return result;
  }

  /** For work that a client waits for. Kinds of task take turns, so commits pass queued bodies. */
  run<Name extends Task>(
    task: Name,
    input: InputOf<LoadTasks[Name]>,
    bytes: number,
    transfer?: ArrayBuffer[],
  ): Promise<ResultOf<LoadTasks[Name]>> {
    const start = (): Promise<ResultOf<LoadTasks[Name]>> =>
      this.pools.write.run(task, input, new Job(task), transfer && { transfer });
    return bytes <= MAX_SMALL_BYTES ? start() : this.bulk.run(new Job(task), start);
  }

  runInBackground<Name extends Task>(
    task: Name,
    input: InputOf<LoadTasks[Name]>,
    bytes: number,
  ): Promise<ResultOf<LoadTasks[Name]>> {
    if (bytes > MAX_MEDIUM_BYTES) return this.pools.load.run(task, input);
    return this.run(task, input, Infinity);
  }

  /** Takes note of buffers that are no longer used. */
  drop(dropped: readonly { buffer: ArrayBufferLike; byteLength: number }[]): void {
    for (const { buffer, byteLength } of dropped) {
      if (buffer instanceof SharedArrayBuffer) this.droppedBytes += byteLength;
    }
    if (this.droppedBytes >= RELEASE_NOW_BYTES) this.release();
    else if (this.droppedBytes >= RELEASE_SOON_BYTES) {
      this.releaseTimer ??= setTimeout(() => this.release(), RELEASE_DELAY_MS).unref();
    }
  }

  private release(): void {
    clearTimeout(this.releaseTimer);
    this.releaseTimer = undefined;
    this.droppedBytes = 0;
    void this.pools.release();
  }

  private parseAll(inputs: WriteInput[], bytes: number): Promise<ParseResult[]> {
    const buffers = inputs.map(({ body }) => body.bytes.buffer as ArrayBuffer);
    return this.run('parseWrites', inputs, bytes, buffers);
  }
}
