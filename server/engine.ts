import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { UserError } from '../workers/common/errors.js';
import type { Config } from './config/schema.js';
import { defaultSettings, type SourceSpec } from './config/source-schema.js';
import type { Context } from './context.js';
import { Metrics } from './metrics/index.js';
import { createPools } from './pools/index.js';
import { Catalog } from './sources/catalog.js';
import { SOURCE_KINDS, type Provider } from './sources/kinds.js';
import { TileCache } from './tiles/cache.js';

/** Pools, sources and the cache: all of Tilewright but HTTP. It starts loading when it is made. */
export class Engine {
  readonly context: Context;
  /** Resolves when the sources are in the catalog, where they may still be loading. */
  readonly discovered: Promise<void>;
  /** Resolves when everything named is loaded; rejects if something named cannot be served. */
  readonly ready: Promise<void>;
  private readonly providers: Provider[] = [];
  private readonly shutdown = new AbortController();
  private closed: Promise<void> | undefined;

  constructor(
    config: Config,
    log: Logger,
    { follow = true, output }: Partial<Pick<Context, 'follow' | 'output'>> = {},
  ) {
    setMaxListeners(0, this.shutdown.signal);
    const pools = createPools({
      workers: config.workers,
      maxQueue: config.max_queue,
      maxWaitMs: config.max_wait,
      deadlineMs: config.cut_timeout,
    });
    const tiles = new TileCache(config.cache_size);
    this.context = {
      config,
      log,
      pools,
      catalog: new Catalog(new Set(Object.keys(config.sources)), log),
      tiles,
      metrics: new Metrics(pools, tiles, this.shutdown.signal),
      loads: new Map(),
      loaded: false,
      closing: this.shutdown.signal,
      follow,
      output,
    };
    this.discovered = this.discover();
    this.context.catalog.discovery = this.discovered.catch(() => {});
    this.ready = this.discovered.then(async () => {
      // One thread is enough for the first tile, and more would slow the first load.
      if (follow) pools.cut.warm(1);
      await Promise.all(this.providers.map((provider) => provider.loaded));
      if (follow) pools.cut.warm();
      this.context.loaded = true;
    });
    this.ready.catch(() => {});
  }

  /** Stops being ready, and goes on giving tiles until it is closed. */
  beginShutdown(): void {
    this.shutdown.abort();
  }

  close(): Promise<void> {
    this.beginShutdown();
    return (this.closed ??= this.closeParts());
  }

  private async discover(): Promise<void> {
    const { config, follow, closing } = this.context;
    const specs = specsOf(config);
    const stray = specs.find((spec) => !SOURCE_KINDS.some((kind) => kind.takes(spec)));
    if (stray) {
      const what = stray.name ?? `${stray.input?.split('://')[0]}://…`;
      throw new UserError(`${what}: expected a file, a folder, or an http(s) or postgresql URL`);
    }
    for (const kind of SOURCE_KINDS) {
      const own = specs.filter((spec) => kind.takes(spec));
      if (own.length === 0 && !(follow && kind.always?.(config))) continue;
      const provider = await (await kind.load()).open(own, this.context);
      // It is awaited only once the other kinds are open.
      provider.loaded.catch(() => {});
      if (closing.aborted) return provider.close();
      this.providers.push(provider);
    }
  }

  private async closeParts(): Promise<void> {
    try {
      await Promise.all(this.providers.map((provider) => provider.close()));
    } finally {
      await this.context.pools.close();
    }
  }
}

function specsOf({ inputs, sources }: Config): SourceSpec[] {
  const defaults = defaultSettings();
  return [
    ...Object.entries(sources).map(([name, settings]) => ({ ...settings, name })),
    ...[...new Set(inputs)].map((input) => ({ ...defaults, input })),
  ];
}
