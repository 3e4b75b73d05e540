import type { Pools } from '../pools/index.js';
import type { TileCache } from '../tiles/cache.js';
import { ProcessMetrics } from './process.js';
import { QueueMetrics } from './queues.js';
import { RequestMetrics } from './requests.js';
import { counter, gauge } from './text.js';

export class Metrics {
  readonly requests = new RequestMetrics();
  readonly queues: QueueMetrics;
  private readonly process: ProcessMetrics;

  constructor(
    pools: Pools,
    private readonly cache: TileCache,
    closing: AbortSignal,
  ) {
    this.queues = new QueueMetrics(pools);
    this.process = new ProcessMetrics(closing);
  }

  async text(): Promise<string> {
    const { counts, bytes, size } = this.cache;
    return [
      ...this.requests.families(),
      ...this.queues.families(),
      counter('tilewright_cache_hits_total', 'Tiles found in the cache.', counts.hits),
      counter('tilewright_cache_joins_total', 'Requests that shared a cut.', counts.joins),
      counter('tilewright_cache_misses_total', 'Requests that began a cut.', counts.misses),
      gauge('tilewright_cache_bytes', 'Memory that cached tiles take.', bytes),
      gauge('tilewright_cache_tiles', 'Tiles in the cache.', size),
      ...(await this.process.families()),
    ].join('');
  }
}
