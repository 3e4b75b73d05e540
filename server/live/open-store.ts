import type { Logger } from 'pino';
import { isPostgresUrl } from '../config/postgis-rules.js';
import type { Pools } from '../pools/index.js';
import { SqliteStore } from './sqlite-store.js';
import type { LiveStore } from './store.js';

export interface StoreNeeds {
  pools: Pools;
  log: Logger;
}

/** The store that `--state` names, not yet open. */
export async function storeFor(state: string, { pools, log }: StoreNeeds): Promise<LiveStore> {
  if (!isPostgresUrl(state)) return new SqliteStore(state, pools.disk);
  const { PostgresStore } = await import('./postgres/store.js');
  return PostgresStore.at(state, log);
}
