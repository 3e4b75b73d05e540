import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SqliteStore } from '../../../dist/server/live/sqlite-store.js';
import { createPools } from '../../../dist/server/pools/index.js';
import { describeStore } from './store-suite.js';

describeStore('SQLite', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'tilewright state #?'));
  const pools = createPools();
  return {
    makeStore: () => new SqliteStore(join(folder, 'made', 'later'), pools.disk),
    async dispose() {
      await pools.close();
      await rm(folder, { recursive: true });
    },
  };
});
