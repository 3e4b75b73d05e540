import type { Encoding, Tile } from '../../../workers/common/tile.js';
import type { SourceSettings } from '../../config/source-schema.js';
import type { Context } from '../../context.js';
import type { Job } from '../../pools/job.js';
import { BaseSource } from '../base-source.js';
import type { Moment } from '../source.js';
import type { Follower, Following } from './changes.js';
import type { Postgis } from './connection.js';

/** How long tiles are cached while triggers report every change. */
const FOLLOWED_TTL_MS = 3_600_000;

/** A source that asks the database for every tile that is not cached. */
export abstract class QueriedSource extends BaseSource implements Follower {
  following: Following | undefined;

  constructor(
    name: string,
    readonly settings: SourceSettings,
    protected readonly postgis: Postgis,
    context: Context,
  ) {
    super(name, context);
  }

  override changedSince(moment: Moment): boolean {
    const usual = this.following?.isNotified ? FOLLOWED_TTL_MS : this.context.config.ttl;
    const ttl = this.settings.ttl ?? usual;
    return moment <= this.changedAt || performance.now() - moment >= ttl;
  }

  onChange(): void {
    this.changeEverywhere();
  }

  onGap(): void {
    this.changeEverywhere();
  }

  /** Times `make`, and has what it gives hashed and compressed off the request thread. */
  protected async packed(
    encoding: Encoding,
    job: Job,
    make: () => Promise<{ bytes: Uint8Array; thinned: boolean }>,
  ): Promise<Tile> {
    const began = performance.now() - job.waitedMs;
    const { bytes, thinned } = await make();
    // A small buffer is a view of a larger one, all of which would be copied.
    const own = new Uint8Array(bytes);
    const packed = await this.context.pools.cut.run('packBytes', { bytes: own, encoding }, job);
    return { ...packed, thinned, workMs: performance.now() - began - job.waitedMs };
  }
}
