import type { Logger } from 'pino';
import type { Pools } from '../pools/index.js';
import { SqliteStore } from './sqlite-store.js';
import type { LiveStore } from './store.js';

export interface StoreNeeds {
  pools: Pools;
  log: Logger;
}

/** The store that `--state` names, not yet open. */
export function storeFor(state: string, { pools }: StoreNeeds): Promise<LiveStore> {
  return Promise.resolve(new SqliteStore(state, pools.disk));
}
