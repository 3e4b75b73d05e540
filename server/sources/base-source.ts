import type { TileAddress } from '../../workers/common/mercator.js';
import type { Tile } from '../../workers/common/tile.js';
import type { Context } from '../context.js';
import type { Job } from '../pools/job.js';
import type { Moment, Source, SourceDescription, SourceStatus, TileRequest } from './source.js';

/** The life that most sources share: loading, then ready or failed, and changing as a whole. */
export abstract class BaseSource implements Source {
  status: SourceStatus = { state: 'loading' };
  /** When every tile last changed at once. */
  protected changedAt: Moment = -Infinity;
  protected isClosed = false;
  private revision = 0;
  private settle!: () => void;
  private readonly whenSettled = new Promise<void>((resolve) => (this.settle = resolve));

  constructor(
    readonly name: string,
    protected readonly context: Context,
  ) {}

  abstract tile(request: TileRequest, job: Job): Promise<Tile>;

  settled(): Promise<void> {
    return this.whenSettled;
  }

  changedSince(moment: Moment, address: TileAddress): boolean;
  changedSince(moment: Moment): boolean {
    return moment <= this.changedAt;
  }

  /** Describes the source anew and clears its error. It says nothing about tiles. */
  protected setReady(description: SourceDescription): void {
    this.status = { state: 'ready', description };
    this.settle();
  }

  /** Makes every cached tile stale, and tells those who follow changes. */
  protected changeEverywhere(version = this.revision + 1): void {
    this.revision = version;
    this.changedAt = performance.now();
    this.context.catalog.announce(this, { version });
  }

  /** A source that was ready goes on serving. Clients see `error`: no paths or passwords in it. */
  fail(error: string): void {
    this.status =
      this.status.state === 'ready' ? { ...this.status, error } : { state: 'failed', error };
    this.settle();
  }

  close(): Promise<void> {
    this.status = { state: 'failed', error: 'it is no longer served' };
    this.isClosed = true;
    this.changedAt = Infinity;
    this.settle();
    return Promise.resolve();
  }
}
