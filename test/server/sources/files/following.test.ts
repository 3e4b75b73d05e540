import { appendFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { collection, labelled, point } from '../../../support/geojson.js';
import {
  eventually,
  makeFolder,
  startServer,
  writeTo,
  type TestServer,
} from '../../../support/server.js';
import { fetchTile } from '../../../support/tiles.js';

const NAMES = ['edited', 'replaced', 'removed', 'halved', 'emptied', 'touched', 'busy', 'settled'];
const folder = makeFolder({
  ...Object.fromEntries(NAMES.map((name) => [`${name}.geojson`, labelled('old')])),
  'broken.geojson': '{',
  'growing.geojsonl': point(1, 2, { label: 'old' }),
});
const outside = makeFolder({
  'gone/named.geojson': labelled('old'),
  'limited.geojson': collection([point(1, 2, { label: 'old', rank: 1 })]),
  'mount/..1/linked.geojson': labelled('old'),
  'mount/..2/linked.geojson': labelled('new'),
});
symlinkSync('..1', join(outside, 'mount/..data'));
symlinkSync('..data/linked.geojson', join(outside, 'mount/linked.geojson'));
let server: TestServer;

beforeAll(async () => {
  const named = ['gone/named.geojson', 'mount/linked.geojson'].map((path) => join(outside, path));
  const limited = {
    input: join(outside, 'limited.geojson'),
    filter: 'rank = 1',
    fields: ['label'],
  };
  server = await startServer([folder, ...named], { config: { sources: { limited } } });
});

const pathOf = (name: string) => join(folder, `${name}.geojson`);
const entryOf = async (name: string) => (await server.json('/catalog')).tiles[name];
const versionOf = async (name: string) => new URL((await server.json(`/${name}`)).tiles[0]).search;
const labelsOf = async (name: string) =>
  (await fetchTile(`${server.url}/${name}/0/0/0`)).features.map((f) => f.properties.label).join();
const shows = (name: string, labels: string) =>
  eventually(async () => expect(await labelsOf(name)).toBe(labels));
const reports = (name: string, error: RegExp) =>
  eventually(async () => expect((await entryOf(name)).error).toMatch(error));

function replace(path: string, content: object) {
  writeTo(`${path}.tmp`, content);
  renameSync(`${path}.tmp`, path);
}

describe.concurrent('while the server runs', () => {
  it('a file in a new subfolder is added', async () => {
    writeTo(join(folder, 'new/deeper/added.geojson'), labelled('new'));
    await shows('added', 'new');
  });

  it('a newcomer does not take a name that is in use', async () => {
    writeTo(join(folder, 'settled.ndjson'), point(1, 2, { label: 'new' }));
    await shows('settled.ndjson', 'new');
    expect(await labelsOf('settled')).toBe('old');
  });

  it('an edit shows, under a new version, and the old one is no longer immutable', async () => {
    const version = await versionOf('edited');
    expect(await labelsOf('edited')).toBe('old');
    writeTo(pathOf('edited'), labelled('new'));
    await shows('edited', 'new');
    expect(await versionOf('edited')).not.toBe(version);
    const { headers } = await server.get(`/edited/0/0/0${version}`);
    expect(headers.get('cache-control')).toBe('no-cache');
  });

  it('no request fails during a swap, and no stale tile follows it', async () => {
    let newest = 'old';
    const client = async () => {
      for (let fresh = 0; fresh < 10;) {
        const atLeast = newest;
        const labels = await labelsOf('replaced');
        expect(atLeast === 'new' ? ['new'] : ['old', 'new']).toContain(labels);
        if (labels === 'new') [newest, fresh] = ['new', fresh + 1];
      }
    };
    replace(pathOf('replaced'), labelled('new'));
    await Promise.all([client(), client(), client()]);
  });

  it('a file that is replaced without pause is still picked up', async () => {
    const timer = setInterval(() => replace(pathOf('busy'), labelled('new')), 100);
    await shows('busy', 'new').finally(() => clearInterval(timer));
  });

  it('appended lines show', async () => {
    const line = JSON.stringify(point(3, 4, { label: 'new' }));
    appendFileSync(join(folder, 'growing.geojsonl'), `\n${line}\n`);
    await shows('growing', 'old,new');
  });

  it('a removed file is dropped, and its cached tiles do not outlive it', async () => {
    expect(await labelsOf('removed')).toBe('old');
    rmSync(pathOf('removed'));
    await eventually(async () => expect((await server.get('/removed/0/0/0')).status).toBe(404));
    expect(await entryOf('removed')).toBeUndefined();
    writeTo(pathOf('removed'), labelled('new'));
    await eventually(async () => expect(await entryOf('removed')).toBeDefined());
    expect(await labelsOf('removed')).toBe('new');
  });

  it.each([
    ['halved', 60],
    ['emptied', 0],
  ])('a %s file keeps its last good data and is reported until it is whole', async (name, cut) => {
    const text = JSON.stringify(labelled('new'));
    writeTo(pathOf(name), text.slice(0, cut));
    await reports(name, new RegExp(`^${name}\\.geojson`));
    expect(await labelsOf(name)).toBe('old');
    await eventually(() => expect(server.output.stdout).toContain(`${name} keeps its last good`));
    appendFileSync(pathOf(name), text.slice(cut));
    await shows(name, 'new');
    expect(await entryOf(name)).not.toHaveProperty('error');
  });

  it('a file that was broken from the start is served once it is mended', async () => {
    writeTo(pathOf('broken'), labelled('new'));
    await shows('broken', 'new');
  });

  it('the same data written again keeps its version and its cached tiles', async () => {
    const version = await versionOf('touched');
    await labelsOf('touched');
    writeTo(pathOf('touched'), '{');
    await reports('touched', /./);
    writeTo(pathOf('touched'), JSON.stringify(labelled('old'), null, 2));
    await eventually(async () => expect(await entryOf('touched')).not.toHaveProperty('error'));
    expect(await versionOf('touched')).toBe(version);
    expect((await server.get('/touched/0/0/0')).headers.has('server-timing')).toBe(false);
  });

  it('a named file that vanishes with its folder serves on, and is followed when it returns', async () => {
    rmSync(join(outside, 'gone'), { recursive: true });
    await reports('named', /^named\.geojson: no such file/);
    expect(await labelsOf('named')).toBe('old');
    writeTo(join(outside, 'gone/named.geojson'), labelled('new'));
    await shows('named', 'new');
  });

  it('a link that is swapped as in a Kubernetes volume is followed', async () => {
    symlinkSync('..2', join(outside, 'mount/..next'));
    renameSync(join(outside, 'mount/..next'), join(outside, 'mount/..data'));
    await shows('linked', 'new');
  });

  it('the error of a limited source names no hidden field', async () => {
    writeTo(
      join(outside, 'limited.geojson'),
      collection([point(1, 2, { label: 'new', salary: 1 })]),
    );
    await reports('limited', /log has the cause/);
    expect(JSON.stringify(await entryOf('limited'))).not.toMatch(/rank|salary/);
    expect(await labelsOf('limited')).toBe('old');
  });
});
