import type { LoadTasks, ResultOf } from '../../../workers/protocol.js';
import type { SourceSettings } from '../../config/source-schema.js';
import type { Context } from '../../context.js';
import { formatCount, formatTime } from '../../format.js';
import { LayerSource } from '../layer-source.js';
import type { Follower, Following } from './changes.js';
import type { Postgis } from './connection.js';
import { mirrorQuery } from './sql/features.js';
import type { Publication } from './sql/publication.js';
import { describeTable } from './tilejson.js';

/** For what neither triggers nor the server's counters can follow. */
const DEFAULT_REFRESH_MS = 60_000;
/** A longer delay overflows a timer. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** Serves a table from a snapshot, which is read anew when the table has changed. */
export class MirrorSource extends LayerSource implements Follower {
  following: Following | undefined;
  private publication!: Publication;
  private hash: string | undefined;
  private loading: Promise<unknown> | undefined;
  private isStale = false;
  private timer: NodeJS.Timeout | undefined;
  /** Under constant writes, loading takes at most half of the time. */
  private restUntil = 0;

  /** `onFailure` is told of a refresh that failed, and is to call `define` again. */
  constructor(
    name: string,
    settings: SourceSettings,
    private readonly postgis: Postgis,
    context: Context,
    private readonly onFailure: (error: unknown) => void,
  ) {
    super(name, settings, context);
  }

  async define(publication: Publication): Promise<void> {
    await this.loading?.catch(() => undefined);
    this.publication = publication;
    this.hash = undefined;
    await this.refresh();
  }

  onChange(): void {
    this.isStale = true;
    if (!this.loading && this.publication) this.refreshIn(this.restUntil - performance.now());
  }

  /** The counters, or else the interval, make up for lost notifications. */
  onGap(): void {}

  override async close(): Promise<void> {
    clearTimeout(this.timer);
    await super.close();
  }

  private refreshIn(delayMs: number): void {
    clearTimeout(this.timer);
    if (this.isClosed || !this.context.follow || delayMs > MAX_DELAY_MS) return;
    this.timer = setTimeout(() => void this.refresh().catch(this.onFailure), Math.max(delayMs, 0));
  }

  private async refresh(): Promise<void> {
    const { publication, postgis, settings, context } = this;
    const began = performance.now();
    clearTimeout(this.timer);
    this.isStale = false;
    const statement = mirrorQuery(publication, settings.priority).toStatement();
    const { url, prelude } = postgis;
    const hasPriority = settings.priority !== undefined;
    const loading = context.pools.load.run('loadTable', { url, prelude, statement, hasPriority });
    this.loading = loading;
    try {
      this.serve(publication, await loading, performance.now() - began);
    } finally {
      this.loading = undefined;
    }
    const tookMs = performance.now() - began;
    this.restUntil = performance.now() + tookMs;
    const usual = this.following?.isCounted ? Infinity : DEFAULT_REFRESH_MS;
    this.refreshIn(this.isStale ? tookMs : Math.max(settings.refresh ?? usual, tookMs));
  }

  private serve(
    publication: Publication,
    { snapshot, summary, hash }: ResultOf<LoadTasks['loadTable']>,
    ms: number,
  ): void {
    const { name, context } = this;
    const isFirst = this.status.state !== 'ready';
    // Either the old snapshot or the new one is now rubbish.
    if (!isFirst) void context.pools.release();
    if (hash === this.hash) return;
    this.hash = hash;

    // A column that is null in every row is a field all the same.
    const byName = new Map([...publication.fields, ...summary.fields].map((it) => [it.name, it]));
    const fields = [...byName.values()];
    const description = describeTable(name, this.settings, publication);
    const { kinds, idFields } = summary;
    description.layers = [{ ...description.layers[0], fields, kinds, idFields }];
    this.publish({
      snapshots: [snapshot],
      version: 0,
      summary: { ...summary, fields },
      description,
    });
    context.log[isFirst ? 'info' : 'debug'](
      { source: name, features: summary.featureCount, ms: Math.round(ms) },
      `Mirrored ${name}: ${formatCount(summary.featureCount, 'feature')}, ${formatTime(ms)}`,
    );
  }
}
