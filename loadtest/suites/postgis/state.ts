import { randomUUID } from 'node:crypto';
import { startPostgres } from '../../../test/support/postgres.js';
import { expectSuccess, sendLoad } from '../../harness/http-load.js';
import { seededRandom } from '../../harness/random.js';
import { startServer, withServer } from '../../harness/server.js';
import { median, percentile } from '../../harness/statistics.js';
import type { Bench } from '../../harness/suite.js';

const FEATURES = 100_000;
const headers = { authorization: `Bearer ${randomUUID()}`, 'content-type': 'application/json' };

/** Writes through one replica, while another follows. */
export async function state({ quick, report }: Bench): Promise<void> {
  const random = seededRandom(1);
  const points = (count: number, first = Math.floor(random() * (FEATURES - count))): string => {
    const features = Array.from({ length: count }, (_, i) => ({
      type: 'Feature',
      id: first + i,
      properties: { speed: Math.round(random() * 50) },
      geometry: { type: 'Point', coordinates: [13 + random(), 52 + random()] },
    }));
    return JSON.stringify({ type: 'FeatureCollection', features });
  };
  const db = await startPostgres({ settings: { fsync: 'on' } });
  const env = { TILEWRIGHT_WRITE_TOKEN: headers.authorization.split(' ')[1] };
  const replica = (): ReturnType<typeof startServer> => startServer(['--state', db.url], env);

  async function write(url: string, method: string, body: string): Promise<void> {
    const response = await fetch(url, { method, headers, body });
    const answer = await response.text();
    if (!response.ok) throw new Error(answer);
  }

  async function lagMs(writer: string, reader: string, id: number): Promise<number> {
    await write(`${writer}/vans/features`, 'POST', points(1, id));
    const acknowledged = performance.now();
    for (;;) {
      const response = await fetch(`${reader}/vans/features?limit=0&bbox=13,52,14,53`);
      const { numberMatched } = (await response.json()) as { numberMatched?: number };
      if (numberMatched === id + 1) return performance.now() - acknowledged;
      if (performance.now() - acknowledged > 10_000) throw new Error('The write never showed');
    }
  }

  try {
    await withServer(replica(), (one) =>
      withServer(replica(), async (other) => {
        await write(`${one.url}/vans`, 'PUT', points(0));
        const lags: number[] = [];
        for (let id = 0; id < (quick ? 50 : 300); id++)
          lags.push(await lagMs(one.url, other.url, id));
        report.table('From an acknowledged write until another replica shows it', [
          { writes: lags.length, 'p50 ms': median(lags), 'p99 ms': percentile(lags, 99) },
        ]);
        const measure = 'postgis: slowest write to show on another replica';
        report.target({ measure, value: Math.max(...lags), unit: 'ms', atMost: 1000 });

        await write(`${one.url}/vans`, 'PUT', points(FEATURES, 0));
        const rows = [];
        for (const batch of [1, 100]) {
          const load = { url: one.url, paths: ['/vans/features'], headers, seconds: quick ? 2 : 5 };
          const result = expectSuccess(await sendLoad({ ...load, body: () => points(batch) }));
          rows.push({
            'features a request': batch,
            'features/s': result.perSecond * batch,
            'p99 ms': percentile(result.latenciesMs, 99),
          });
        }
        report.table('Upserts into 100,000 points kept in PostgreSQL, two replicas', rows);
      }),
    );
  } finally {
    await db.close();
  }
}
