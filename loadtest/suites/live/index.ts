import { inChild } from '../../harness/child.js';
import { formatNumber, type Row } from '../../harness/report.js';
import { mean, median, percentile } from '../../harness/statistics.js';
import type { Bench } from '../../harness/suite.js';
import { Fleet } from './fleet.js';
import {
  freshnessMs,
  prepareCachedTiles,
  upserts,
  writeAndTileMs,
  writeCostMs,
  ZOOM,
} from './measures.js';
import type measurePeer from './peer.js';
import { type LiveServer, withFleet } from './server.js';

const ROUNDS = 3;

export default async function run(bench: Bench): Promise<void> {
  const { quick, report, wants } = bench;
  const size = quick ? 200_000 : 1_000_000;
  const seconds = quick ? 2 : 10;
  report.note(`A live layer of ${formatNumber(size)} points, with default settings.`);

  await withFleet(new Fleet(size), async (server) => {
    await upserts(server, 1, 64, 1);
    await writeAndTileMs(server, '<warm-up>');
    if (wants('freshness')) await freshness(server, seconds, bench);
    if (wants('cached')) await cached(server, seconds / 5, bench);
    const batched = wants('throughput') ? await throughput(server, seconds, bench) : undefined;
    if (wants('cost')) await cost(server, seconds / 5, batched, bench);
  });
}

async function throughput(server: LiveServer, seconds: number, { report }: Bench): Promise<number> {
  const cases = [
    { measure: 'live: upserts singly', batch: 1, connections: 64, atLeast: 2000 },
    { measure: 'live: upserts in batches of 100', batch: 100, connections: 16, atLeast: 20_000 },
  ];
  const rows = [];
  for (const { measure, batch, connections, atLeast } of cases) {
    const { perSecond, latenciesMs } = await upserts(server, batch, connections, seconds);
    rows.push({
      batch,
      connections,
      'upserts/s': perSecond,
      'p50 ms': median(latenciesMs),
      'p99 ms': percentile(latenciesMs, 99),
    });
    report.target({ measure, value: perSecond, unit: '/s', atLeast });
  }
  report.table(
    'Upserts of random features, each synced to disk and served when acknowledged',
    rows,
  );
  return rows[1]['upserts/s'];
}

async function freshness(server: LiveServer, seconds: number, { report }: Bench): Promise<void> {
  await freshnessMs(server, 1);
  const ms = await freshnessMs(server, seconds);
  const p99 = percentile(ms, 99);
  report.table('From write to changed tile, at 1,000 single writes a second', [
    { followed: ms.length, 'p50 ms': median(ms), 'p99 ms': p99, 'max ms': percentile(ms, 100) },
  ]);
  report.target({
    measure: 'live: write to changed tile, p99',
    value: p99,
    unit: ' ms',
    atMost: 50,
  });
}

async function cached(server: LiveServer, seconds: number, { report }: Bench): Promise<void> {
  const measure = await prepareCachedTiles(server, seconds);
  const batches = [undefined, 10, 1];
  const rates = batches.map((): number[] => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, batch] of batches.entries()) rates[index].push(await measure(batch));
  }
  const rows = batches.map((batch, index) => ({
    writes: batch ? `${formatNumber(1000 / batch)} a second, of ${batch}` : 'none',
    'tiles/s': median(rates[index]),
    '%': (100 * median(rates[index])) / median(rates[0]),
  }));
  report.table(
    'Cached tiles elsewhere, while 1,000 features a second change in one district',
    rows,
  );
  for (const { writes, '%': value } of rows.slice(1)) {
    report.target({
      measure: `live: cached tiles beside writes (${writes})`,
      value,
      unit: '%',
      atLeast: 70,
    });
  }
}

async function cost(
  large: LiveServer,
  seconds: number,
  batched: number | undefined,
  { report }: Bench,
): Promise<void> {
  const ours = await withFleet(new Fleet(large.fleet.size / 10), async (small) => {
    await upserts(small, 1, 64, 2);
    const results = [small, large].map((server) => ({
      server,
      writes: [] as number[],
      tiles: [] as number[],
    }));
    for (let round = 0; round < ROUNDS; round++) {
      for (const { server, writes, tiles } of results) {
        writes.push(await writeCostMs(server, seconds));
        for (let i = 0; i < 100; i++) tiles.push(await writeAndTileMs(server, `<${round}-${i}>`));
      }
    }
    return results;
  });

  const rows = [];
  for (const { server, writes, tiles } of ours) {
    const { size } = server.fleet;
    const peer = await inChild<typeof measurePeer>(new URL('peer.ts', import.meta.url), {
      size,
      zoom: ZOOM,
      seconds,
    });
    const row = (
      contender: string,
      writeMs: number,
      withTileMs: number,
      perSecond?: number,
    ): Row => ({
      features: size,
      contender,
      'one write, ms': writeMs,
      'and its tile, ms': withTileMs,
      'upserts/s in 100s': perSecond,
    });
    rows.push(
      row('tilewright', mean(writes), mean(tiles), server === large ? batched : undefined),
      row(
        '@maplibre/geojson-vt + vt-pbf',
        peer.writeMs,
        peer.writeAndTileMs,
        peer.batchedPerSecond,
      ),
    );
  }
  report.table(
    'Tilewright over HTTP and on disk, beside updateData in process and in memory',
    rows,
  );
  const growth = mean(ours[1].writes) / mean(ours[0].writes);
  report.target({
    measure: 'live: one write, on ten times the features',
    value: growth,
    unit: '×',
    atMost: 2,
  });
}
