// Runs test/cases/cases.json, which test/cases/README.md describes, through the built program.
import { readFileSync } from 'node:fs';
import { parse } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { runProgram, startServer } from './support/server.js';
import { covers, featuresNear, fetchTileAt } from './support/tiles.js';

const pathOf = (file: string) => fileURLToPath(new URL(`cases/${file}`, import.meta.url));
const cases = JSON.parse(readFileSync(pathOf('cases.json'), 'utf8'));
const refused = cases.filter(({ checks }) => checks[0].expect === 'refused');
const served = cases.filter((one) => !refused.includes(one));

function matches(feature, { id = undefined, properties = {}, absent = [] }) {
  const found = new Map(Object.entries(feature.properties));
  return (
    (id === undefined || feature.id === id) &&
    Object.entries(properties).every(([key, value]) => found.get(key) === value) &&
    !absent.some((key) => found.has(key))
  );
}

const HOLDS = {
  covered: (tile, { at: [lon, lat] }) => covers(tile, lon, lat),
  uncovered: (tile, { at: [lon, lat] }) => !covers(tile, lon, lat),
  empty: (tile) => tile.status === 204,
  near: (tile, { at: [lon, lat], ...wanted }) =>
    featuresNear(tile, lon, lat).some((feature) => matches(feature, wanted)),
};

describe('awkward files that are served', () => {
  let url: string;
  beforeAll(async () => {
    ({ url } = await startServer(served.map(({ file }) => pathOf(file))));
  });

  for (const { file, about, checks } of served) {
    test(`${file}: ${about}`, async () => {
      const failed = [];
      for (const check of checks) {
        const [lon, lat] = check.at;
        const tile = await fetchTileAt(`${url}/${parse(file).name}`, lon, lat, check.zoom);
        if (!HOLDS[check.expect](tile, check)) failed.push(check);
      }
      expect(failed).toEqual([]);
    });
  }
});

describe('awkward files that are refused', () => {
  for (const { file, about, checks } of refused) {
    test(`${file}: ${about}`, async () => {
      const { code, stderr } = await runProgram(['serve', '--port', '0', pathOf(file)]);
      expect(code).toBeGreaterThan(0);
      expect(stderr.trim().split('\n')).toEqual([expect.stringContaining(file)]);
      // The names of some files would match by themselves.
      const message = stderr.replaceAll(pathOf(file), '').replaceAll(file, '');
      expect(message).toMatch(new RegExp(checks[0].mentions, 'i'));
    });
  }
});
