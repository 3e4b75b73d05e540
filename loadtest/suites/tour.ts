import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createTileServer } from '../../dist/server/index.js';
import { FILTERS } from '../data-sets/filters.js';
import { DATA_SETS, fileOf, placesOf, type DataSet } from '../data-sets/index.js';
import type { Row } from '../harness/report.js';
import { PROGRAM, startServer, withServer } from '../harness/server.js';
import type { Bench } from '../harness/suite.js';
import { tilePath, viewport } from '../harness/tile-lists.js';

const TOKEN = 'tour';
const EXPORTED_ZOOMS = 3;

type Time = (step: string, work: () => Promise<unknown>) => Promise<void>;

export default async function tour({ sets, report }: Bench): Promise<void> {
  const rows = new Map<string, Row>();
  for (const set of sets) {
    const time: Time = async (step, work) => {
      const start = performance.now();
      await work();
      rows.set(step, { ...(rows.get(step) ?? { step }), [set.name]: performance.now() - start });
    };
    const folder = await mkdtemp(join(tmpdir(), 'tilewright-bench-'));
    try {
      const archive = await commands(set, folder, time);
      await routes(set, archive, folder, time);
      await library(set, time);
    } finally {
      await rm(folder, { recursive: true });
    }
  }
  report.table('Milliseconds for a first use', [...rows.values()]);
}

async function commands(set: DataSet, folder: string, time: Time): Promise<string> {
  const run = (...args: string[]): Promise<unknown> =>
    promisify(execFile)(process.execPath, [PROGRAM, ...args]);
  const [file, archive] = [await fileOf(set), join(folder, 'archive.pmtiles')];
  const top = `${set.zooms[0] + EXPORTED_ZOOMS}`;
  await time('inspect', () => run('inspect', file));
  await time('export, to three zooms above its lowest', () =>
    run('export', file, '--output', archive, '--max-zoom', top),
  );
  return archive;
}

async function routes(set: DataSet, archive: string, folder: string, time: Time): Promise<void> {
  const { name, zooms } = set;
  const [file, [place]] = [await fileOf(set), await placesOf(set)];
  const other = set === DATA_SETS.counties ? DATA_SETS.cities : DATA_SETS.counties;
  const args = [
    file,
    await fileOf(other),
    archive,
    '--state',
    join(folder, 'state'),
    '--max-body-size',
    '256MB',
  ];
  const body = await readFile(file);
  const starting = startServer(args, { TILEWRIGHT_WRITE_TOKEN: TOKEN });
  await time('serve, until ready', () => starting);

  await withServer(starting, async ({ url }) => {
    const ask = async (path: string, init?: RequestInit): Promise<void> => {
      const response = await fetch(url + path, init);
      if (!response.ok)
        throw new Error(`${path} gave ${response.status}: ${await response.text()}`);
      await response.arrayBuffer();
    };
    const screen = (source: string, z: number, query = ''): Promise<unknown> =>
      Promise.all(viewport(place, z).map((tile) => ask(tilePath(source, tile) + query)));
    const write = (
      method: string,
      path: string,
      content: Buffer<ArrayBuffer> | string,
    ): Promise<void> =>
      ask(path, { method, body: content, headers: { authorization: `Bearer ${TOKEN}` } });
    const filter = `?filter=${encodeURIComponent(FILTERS[name][1])}`;
    const bbox = [place[0] - 0.05, place[1] - 0.05, place[0] + 0.05, place[1] + 0.05].join();
    const middle = Math.round((zooms[0] + zooms[1]) / 2);
    const point = JSON.stringify({
      type: 'Feature',
      geometry: { type: 'Point', coordinates: place },
    });

    await time('first tile, at zoom 0', () => screen(name, 0));
    await time('six tiles, lowest zoom', () => screen(name, zooms[0]));
    await time('six tiles, middle zoom', () => screen(name, middle));
    await time('the same, filtered', () => screen(name, middle, filter));
    await time('six tiles of two sources', () => screen(`${name},${other.name}`, middle + 1));
    await time('six tiles of the archive', () => screen('archive', zooms[0] + EXPORTED_ZOOMS));
    await time('stats', () => ask(`/${name}/stats`));
    await time('style.json', () => ask(`/${name}/style.json`));
    await time('features in a box', () => ask(`/${name}/features?bbox=${bbox}&limit=10`));
    await time('features by a filter', () => ask(`/${name}/features${filter}&limit=10`));
    await time('feature by id', () => ask(`/${name}/features/100`));
    await time('PUT the file as a live layer', () => write('PUT', '/live', body));
    await time('PUT one feature', () => write('PUT', '/live/features/100', point));
    await time('six tiles of the live layer', () => screen('live', middle));
  });
}

async function library(set: DataSet, time: Time): Promise<void> {
  const inputs = [await fileOf(set)];
  const creating = createTileServer({ inputs, log_level: 'silent' });
  await time('createTileServer', () => creating);
  await (await creating).close();
}
