import type { Logger } from 'pino';
import type { Progress } from '../workers/common/progress.js';
import type { Config } from './config/schema.js';
import type { LiveLayers } from './live/provider.js';
import type { Metrics } from './metrics/index.js';
import type { Pools } from './pools/index.js';
import type { Catalog } from './sources/catalog.js';
import type { TileCache } from './tiles/cache.js';

/** What sources and routes share. */
export interface Context {
  config: Config;
  log: Logger;
  pools: Pools;
  catalog: Catalog;
  tiles: TileCache;
  /** Takes writes, once the store is open. */
  live?: LiveLayers;
  metrics: Metrics;
  /** The loads under way, with their sources' names, for a progress bar. */
  loads: Map<Progress, string>;
  /** Whether everything named at start is loaded. */
  loaded: boolean;
  /** Aborts when shutdown begins. Answers that never end by themselves must end then. */
  closing: AbortSignal;
  /** Whether sources follow changes to their data. A command that reads once does not. */
  follow: boolean;
  /** The file that an export will replace. A folder that holds it passes it over. */
  output?: string;
}
