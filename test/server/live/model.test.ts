import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cut } from '../../support/layers.js';
import { collection, startLiveServer } from '../../support/live.js';
import { makeFolder } from '../../support/server.js';
import { fetchTile, tilePath } from '../../support/tiles.js';
import { anyCrowd, anyFeature, anyId, Model, TILES } from './model.js';

const BUDGET = 2500;
const fields = ['kind', 'id', 'more', 'mark'];
const sources = {
  exact: { live: true, tile_fields: fields, tolerance: 0 },
  usual: { live: true, tile_fields: fields },
  clustered: { live: true, tile_fields: fields, tolerance: 0, cluster: true },
};
const settings = {
  exact: { tolerance: 0 },
  usual: {},
  clustered: { tolerance: 0, clusterMaxzoom: 14 },
};

const step = fc.oneof(
  { weight: 16, arbitrary: fc.record({ upsert: fc.array(anyFeature, { maxLength: 4 }) }) },
  { weight: 10, arbitrary: fc.record({ upsert: anyCrowd }) },
  { weight: 8, arbitrary: fc.record({ remove: fc.array(anyId) }) },
  {
    weight: 2,
    arbitrary: fc.record({
      replace: fc.uniqueArray(anyFeature, { selector: ({ id }) => String(id) }),
    }),
  },
  { weight: 1, arbitrary: fc.record({ restart: fc.constantFrom('SIGTERM', 'SIGKILL') }) },
);

test('after any writes, merges and restarts, cached tiles hold what a fresh load does', async () => {
  const state = makeFolder();
  const start = () =>
    startLiveServer(['--state', state, '--max-tile-size', `${BUDGET}`], { config: { sources } });
  let server = await start();
  const seen = { same: 0, thinned: 0, restarts: 0 };

  async function compare(name: string, model: Model, filter?: string) {
    const fresh = model.load(name, { ...settings[name], maxTileSize: BUDGET });
    const withoutMarks = model.load(name, { ...settings[name], maxTileSize: BUDGET, tolerance: 0 });
    const query = filter ? `?filter=${filter}` : '';
    const tiles = await Promise.all(
      TILES.map((address) => fetchTile(`${server.url}/${name}/${tilePath(address)}${query}`)),
    );
    for (const [index, tile] of tiles.entries()) {
      const expected = cut(fresh, TILES[index], { fields, filter });
      expect(tile.bytes.length).toBeLessThanOrEqual(BUDGET);
      expect(tile.headers.has('Tilewright-Thinned')).toBe(expected.thinned);
      if (expected.thinned) seen.thinned++;
      // Specks, which only leave marks, are drawn differently where there is no tolerance.
      else if (
        Buffer.compare(
          expected.bytes,
          cut(withoutMarks, TILES[index], { fields, filter }).bytes,
        ) === 0
      ) {
        expect(tile.features).toEqual(expected.features);
        seen.same += Number(expected.features.length > 0);
      }
    }
  }

  const run = fc.tuple(
    fc.constantFrom(...Object.keys(sources)),
    fc.array(step, { maxLength: 24, size: 'max' }),
  );
  const property = fc.asyncProperty(run, async ([name, steps]) => {
    const model = new Model();
    await server.delete(`/${name}`);
    for (const [index, { upsert, remove, replace, restart }] of steps.entries()) {
      if (restart) {
        await server.stop(restart);
        server = await start();
        seen.restarts++;
      } else {
        const answer = await (upsert
          ? server.post(`/${name}/features`, collection(upsert))
          : remove
            ? server.delete(`/${name}/features`, { ids: remove })
            : server.put(`/${name}`, collection(replace)));
        expect(answer.status).toBe(200);
        if (replace) model.clear();
        model.upsert(upsert ?? replace ?? []);
        model.delete(remove ?? []);
      }
      await compare(name, model);
      if (index % 3 === 0) await compare(name, model, "kind='van'");
    }
    const { features } = await server.json(`/${name}/features?limit=1000`);
    expect(features).toEqual(
      [...model.features.values()].map(({ feature }) => feature).filter(({ geometry }) => geometry),
    );
  });
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 4),
    numRuns: Number(process.env.RUNS ?? 10),
    endOnFailure: true,
  });
  expect(Math.min(...Object.values(seen)), JSON.stringify(seen)).toBeGreaterThan(0);
}, 600_000);
