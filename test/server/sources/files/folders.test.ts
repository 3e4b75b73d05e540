import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { collection, labelled, point } from '../../../support/geojson.js';
import { makeFolder, startServer, type TestServer } from '../../../support/server.js';
import { fetchTile } from '../../../support/tiles.js';

const topology = (...names: string[]) => ({
  type: 'Topology',
  arcs: [],
  objects: Object.fromEntries(
    names.map((label) => [label, { type: 'Point', coordinates: [1, 2], properties: { label } }]),
  ),
});

const folder = makeFolder({
  'plain.geojson': labelled('plain'),
  'deep/down/LOUD.GeoJSON': labelled('loud'),
  'twin.geojson': labelled('twin one'),
  'twin.ndjson': point(1, 2, { label: 'twin two' }),
  'north/roads.geojson': labelled('north'),
  'south/roads.geojson': labelled('south'),
  'health.geojson': labelled('health'),
  'a,b.geojson': labelled('comma'),
  'taken.geojson': labelled('found'),
  'atlas.topojson': topology('land', 'sea', 'bases'),
  'single.topojson': topology('only'),
  'limited.geojson': collection([point(1, 2, { label: 'open', owner: 'hidden' })]),
  'deep/broken.geojson': '{"type": "FeatureCollection", "features": [',
  'package.json': { name: 'no map' },
  'readme.md': 'words',
  '.hidden.geojson': labelled('hidden'),
  '.git/kept.geojson': labelled('hidden'),
  'node_modules/kept.geojson': labelled('hidden'),
});
symlinkSync(makeFolder({ 'linked.geojson': labelled('linked') }), join(folder, 'elsewhere'));
symlinkSync(folder, join(folder, 'deep/loop'));
symlinkSync(join(folder, 'limited.geojson'), join(folder, 'alias.geojson'));
symlinkSync(join(folder, 'gone'), join(folder, 'dangling.geojson'));

const EXPECTED = {
  plain: 'plain',
  LOUD: 'loud',
  'twin.geojson': 'twin one',
  'twin.ndjson': 'twin two',
  'north.roads': 'north',
  'south.roads': 'south',
  'health.geojson': 'health',
  a_b: 'comma',
  'taken.geojson': 'found',
  'atlas.land': 'land',
  'atlas.sea': 'sea',
  single: 'only',
  linked: 'linked',
  taken: 'open',
  posts: 'bases',
};
let server: TestServer;

beforeAll(async () => {
  const sources = {
    taken: { input: join(folder, 'limited.geojson'), fields: ['label'] },
    posts: { input: join(folder, 'atlas.topojson'), table: 'bases' },
  };
  server = await startServer([folder, join(folder, 'deep')], { config: { sources } });
});

describe('a folder', () => {
  it('publishes each data file once, and nothing that a configured source limits', async () => {
    const { tiles } = await server.json('/catalog');
    expect(Object.keys(tiles).sort()).toEqual([...Object.keys(EXPECTED), 'broken'].sort());
  });

  it.each(Object.entries(EXPECTED))('serves %s from the right file', async (name, label) => {
    const { layers, features } = await fetchTile(`${server.url}/${name}/0/0/0`);
    expect(layers[0].name).toBe(name);
    expect(features.map(({ properties }) => properties)).toEqual([{ label }]);
  });

  it('warns of the names that it had to qualify', () => {
    const warnings = server.logs.filter(({ level }) => level === 'warn').map(({ msg }) => msg);
    expect(warnings).toContain('The name "roads" is not unique: serving it as "north.roads"');
    expect(warnings).toContain('The name "health" cannot be used: serving it as "health.geojson"');
  });

  it('lists a bad file with its error, and shows its path in the log alone', async () => {
    const { broken } = (await server.json('/catalog')).tiles;
    expect(broken).toMatchObject({ state: 'failed', error: expect.stringMatching(/^broken\./) });
    const answer = await server.get('/broken/0/0/0');
    expect(answer.status).toBe(503);
    expect((await answer.json()).detail).toContain(broken.error);
    expect(broken.error).not.toContain(folder);
    expect(server.output.stdout).toContain(join(folder, 'deep/broken.geojson'));
  });

  it('of 500 files is served whole', async () => {
    const files = Array.from({ length: 500 }, (_, n) => [`f${n}.geojson`, labelled(`${n}`)]);
    const { json, url } = await startServer([makeFolder(Object.fromEntries(files))]);
    const entries = Object.values<{ state: string }>((await json('/catalog')).tiles);
    expect(entries.filter(({ state }) => state === 'ready')).toHaveLength(500);
    expect((await fetchTile(`${url}/f499/0/0/0`)).features[0].properties.label).toBe('499');
  });
});
