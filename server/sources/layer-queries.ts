import { LRUCache } from 'lru-cache';
import type { Selection } from '../../workers/common/filter/tree.js';
import type { Layer, SnapshotSummary } from '../../workers/common/layer.js';
import type { FeatureForm, FeatureQuery, PackedJson } from '../../workers/common/query.js';
import type { Encoding } from '../../workers/common/tile.js';
import type { Pools } from '../pools/index.js';
import type { Job } from '../pools/job.js';
import type { Queries } from './queries.js';

export interface QueriedLayer {
  /** A new object for each version. */
  readonly layer: Layer;
  readonly summary: Pick<SnapshotSummary, 'bounds' | 'kinds' | 'fields'>;
}

const STATS_BYTES_KEPT = 2 ** 20;

/** Answers from snapshots, on the cut pool. */
export class LayerQueries implements Queries {
  /** Stats take a pass over the whole layer, so they are kept for as long as it stays. */
  private readonly keptStats = new WeakMap<Layer, LRUCache<string, PackedJson>>();

  constructor(
    private readonly source: QueriedLayer,
    protected readonly pools: Pools,
  ) {}

  async stats(selection: Selection, encoding: Encoding, job: Job): Promise<PackedJson> {
    const { layer, summary } = this.source;
    const kept = this.keptStats.get(layer) ?? new LRUCache({ maxSize: STATS_BYTES_KEPT });
    this.keptStats.set(layer, kept);
    const key = JSON.stringify([selection, encoding]);
    const stats =
      kept.get(key) ??
      (await this.pools.cut.run('stats', { layer, summary, selection, encoding }, job));
    kept.set(key, stats, { size: key.length + stats.body.length });
    return stats;
  }

  features(query: FeatureQuery, encoding: Encoding, job: Job): Promise<PackedJson> {
    return this.pools.cut.run('findFeatures', { layer: this.source.layer, query, encoding }, job);
  }

  feature(
    id: string,
    form: FeatureForm,
    encoding: Encoding,
    job: Job,
  ): Promise<PackedJson | undefined> {
    return this.pools.cut.run('findFeature', { layer: this.source.layer, id, form, encoding }, job);
  }
}
