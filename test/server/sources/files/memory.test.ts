import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { collection, point } from '../../../support/geojson.js';
import { eventually, makeFolder, startServer, writeTo } from '../../../support/server.js';
import { fetchTile } from '../../../support/tiles.js';

const NAMES = ['a', 'b', 'c', 'd', 'e'];
const ROUNDS = 6;
const SNAPSHOT_BYTES = 10e6;

/** Large in memory, and quick to load. */
const heavy = (round: number) =>
  collection(
    Array.from({ length: 10 }, (_, n) =>
      point(n, n, { round, padding: String(n).repeat(SNAPSHOT_BYTES / 10) }),
    ),
  );

it('30 reloads leave no retired snapshot in memory', async () => {
  const folder = makeFolder(Object.fromEntries(NAMES.map((name) => [`${name}.geojson`, heavy(0)])));
  // Otherwise glibc keeps some tens of MB of the freed texts, which would pass for snapshots.
  const env = { MALLOC_MMAP_THRESHOLD_: '131072' };
  const server = await startServer([folder, '--workers', '2'], { env });
  const resident = async () => {
    const metrics = await (await server.get('/_/metrics')).text();
    return Number(/^process_resident_memory_bytes (\d+)/m.exec(metrics)![1]);
  };
  const reload = async (name: string, round: number) => {
    writeTo(join(folder, `${name}.tmp`), heavy(round));
    renameSync(join(folder, `${name}.tmp`), join(folder, `${name}.geojson`));
    await eventually(async () => {
      const { features } = await fetchTile(`${server.url}/${name}/0/0/0?fields=round`);
      expect(features[0].properties.round).toBe(round);
    });
  };

  const atFirst = await resident();
  for (let round = 1; round <= ROUNDS; round++) {
    await Promise.all(NAMES.map((name) => reload(name, round)));
  }
  // Kept, the retired snapshots would take 30 times their size.
  await eventually(async () =>
    expect((await resident()) - atFirst).toBeLessThan(5 * SNAPSHOT_BYTES),
  );
});
