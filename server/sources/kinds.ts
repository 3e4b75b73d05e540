import { isPostgresUrl } from '../config/postgis-rules.js';
import type { Config } from '../config/schema.js';
import type { SourceSpec } from '../config/source-schema.js';
import type { Context } from '../context.js';

/** Keeps the sources of one kind in the catalog, and closes them. */
export interface Provider {
  /** Resolves when what was named at start is loaded. A rejection stops the start. */
  loaded: Promise<void>;
  close(): Promise<void>;
}

export interface SourceKind {
  takes(spec: SourceSpec): boolean;
  /** Whether a server needs the kind even if no spec is of it. */
  always?(config: Config): boolean;
  /** `open` resolves once the sources are in the catalog, where they may still be loading. */
  load(): Promise<{ open(specs: SourceSpec[], context: Context): Promise<Provider> }>;
}

/** Opened in this order, so the earlier kind keeps a name that two of them discover. */
export const SOURCE_KINDS: SourceKind[] = [
  { takes: ({ live }) => live, always: () => true, load: () => import('../live/provider.js') },
  {
    takes: ({ input }) => input !== undefined && /^https?:\/\/|^(?![\w+.-]+:\/\/)/i.test(input),
    load: () => import('./files/provider.js'),
  },
  { takes: ({ input }) => isPostgresUrl(input), load: () => import('./postgis/provider.js') },
  {
    takes: ({ combine }) => combine !== undefined,
    always: () => true,
    load: () => import('./combined/provider.js'),
  },
];
