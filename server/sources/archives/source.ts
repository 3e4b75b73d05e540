import { randomUUID } from 'node:crypto';
import type { HeldArchive } from '../../../workers/common/archive.js';
import { messageOf, UserError } from '../../../workers/common/errors.js';
import { isUrl } from '../../../workers/common/formats.js';
import type { Tile } from '../../../workers/common/tile.js';
import type { RemoteTasks } from '../../../workers/protocol.js';
import type { Context } from '../../context.js';
import { formatBytes } from '../../format.js';
import { OverloadError, type Pool, Scheduler } from '../../pools/index.js';
import { Job } from '../../pools/job.js';
import { BaseSource } from '../base-source.js';
import type { FileSource, FileSpec } from '../files/kinds.js';
import { refuseCutSettings } from '../ready-made.js';
import type { TileRequest } from '../source.js';
import { describeArchive } from './describe.js';

const REQUESTS_TO_AN_ORIGIN = 32;
/** How often a URL is asked whether it has changed. Any tile that is not cached asks too. */
const POLL_MS = 30_000;

/** Serves the tiles of a PMTiles or MBTiles archive as they are stored. */
export class ArchiveSource extends BaseSource implements FileSource {
  /** The version that is being served, once one is. */
  archive: HeldArchive | undefined;
  private readonly pool: Pool<RemoteTasks>;
  /** Only for a URL. */
  private readonly origin: Scheduler | undefined;
  private reopening: Promise<void> | undefined;
  private poll: NodeJS.Timeout | undefined;

  constructor(
    name: string,
    private readonly spec: FileSpec,
    context: Context,
  ) {
    super(name, context);
    refuseCutSettings(name, spec, 'an archive has ready-made tiles');
    const { pools, config, metrics } = context;
    this.pool = isUrl(spec.input) ? pools.remote : pools.disk;
    if (!isUrl(spec.input)) return;
    const limits = { maxLength: config.max_queue, maxWaitMs: config.max_wait };
    this.origin = new Scheduler({ concurrency: REQUESTS_TO_AN_ORIGIN, ...limits });
    metrics.queues.watch('remote', this.origin);
  }

  get input(): string {
    return this.spec.input;
  }

  async load(confirm?: () => Promise<void>): Promise<void> {
    const { name, spec, context } = this;
    const opened = { key: randomUUID(), input: spec.input };
    const { info, version, bytes } = await this.pool.run('holdArchive', opened, new Job(name));
    let unused: { key: string } | undefined = opened;
    try {
      await confirm?.();
      if (this.isClosed) return;
      this.setReady(describeArchive(name, info, version, spec));
      const earlier = this.archive;
      if (version === earlier?.version) return;
      [unused, this.archive] = [earlier, { ...opened, version }];
      this.changeEverywhere();
      const summary = `zooms ${info.minzoom} to ${info.maxzoom}, ${formatBytes(bytes)}`;
      context.log.info(
        { source: name, bytes },
        `${earlier ? 'Reopened' : 'Opened'} ${name}: ${summary}`,
      );
      if (this.origin && context.follow)
        this.poll ??= setInterval(() => void this.reopen(), POLL_MS).unref();
    } finally {
      if (unused) void this.drop(unused.key);
    }
  }

  async tile(request: TileRequest, job: Job): Promise<Tile> {
    const tile = await this.read(request, job).catch(async (error: unknown) => {
      if (!isReplacement(error)) throw this.report(error);
      // A file is reopened by what follows it, once it lies still.
      if (!this.origin) throw this.unavailable(error);
      await this.reopen();
      return this.read(request, job).catch((again: unknown) => Promise.reject(this.report(again)));
    });
    const { status } = this;
    if (this.origin && status.state === 'ready' && status.error) this.setReady(status.description);
    if (!tile) throw new UserError('there is no such tile', 'not-found');
    return tile;
  }

  override async close(): Promise<void> {
    const { archive } = this;
    this.archive = undefined;
    clearInterval(this.poll);
    await super.close();
    if (archive) await this.drop(archive.key);
  }

  private async read({ z, x, y, encodings }: TileRequest, job: Job): Promise<Tile | undefined> {
    const run = (lane?: Job): Promise<Tile | undefined> => {
      const { archive } = this;
      if (!archive) throw new UserError('it is no longer served', 'unavailable');
      return this.pool.run('readArchiveTile', { archive, address: { z, x, y }, encodings }, lane);
    };
    if (this.origin) return this.origin.run(job, run);
    if (job.lane === this.name) return run(job);
    // The lane chooses the thread, and only one has the archive open.
    const own = new Job(this.name);
    job.onAbandon(() => own.abandon());
    return run(own);
  }

  private reopen(): Promise<void> {
    return (this.reopening ??= this.load()
      .catch((error: unknown) => void this.report(error))
      .finally(() => (this.reopening = undefined)));
  }

  private async drop(key: string): Promise<void> {
    const { closing, pools } = this.context;
    if (closing.aborted) return;
    // It fails only with its thread, which frees the file just as well.
    await this.pool.run('dropArchive', { key }, new Job(this.name)).catch(() => {});
    // SQLite's driver lets go of a file when its statements are collected.
    if (!this.origin) await pools.release();
  }

  /** Shows a fault of the archive or its origin in the catalog, and gives what to tell the client. */
  private report(error: unknown): Error {
    if (!(error instanceof UserError) || error instanceof OverloadError || this.isClosed)
      return error as Error;
    const { name, status, context } = this;
    const message = error.message.replace(/^https?:\S+ /i, '');
    if (status.state === 'ready' && status.error !== message) {
      context.log.warn({ source: name }, `${name}: ${message}`);
      this.fail(message);
    }
    return this.unavailable(message);
  }

  private unavailable(cause: unknown): UserError {
    return new UserError(
      `the source "${this.name}" cannot be read: ${messageOf(cause)}`,
      'unavailable',
    );
  }
}

function isReplacement(error: unknown): boolean {
  return error instanceof UserError && error.fault === 'conflict';
}
