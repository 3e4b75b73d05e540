import { expect, it } from 'vitest';
import { collection, point } from '../../support/live.js';
import { eventually, makeFolder, startServer } from '../../support/server.js';

const ON_DEMAND = [
  '@esri/proj-codes',
  '@turf/simplify',
  'flatgeobuf',
  'hyparquet',
  'libsql',
  'papaparse',
  'pg',
  'pmtiles',
  'proj4',
  'proj4-list',
  'topojson-client',
  'yaml',
  'yauzl',
];

const FILES = {
  'stops.geojson': collection([point(1, [8, 47])]),
  'stops.csv': 'lon,lat\n8,47\n',
};

const folderOf = (name) => `node_modules/${name}/`;

it.each([
  ['stops.geojson', []],
  ['stops.csv', ['papaparse']],
])('serving %s loads only the libraries that it needs', async (name, needed) => {
  // Every thread then names each module that it loads on standard error.
  const env = { NODE_DEBUG: 'esm,module' };
  const server = await startServer([name], { cwd: makeFolder(FILES), env });
  expect((await server.get('/stops/0/0/0')).status).toBe(200);
  // A thread's output comes late, and is lost if the server stops first.
  const lastModules = ['workers/cut/cut.js', 'workers/load/file.js', ...needed.map(folderOf)];
  await eventually(() =>
    lastModules.forEach((path) => expect(server.output.stderr.includes(path), path).toBe(true)),
  );
  const { stderr } = await server.stop();
  expect(ON_DEMAND.filter((name) => stderr.includes(folderOf(name)))).toEqual(needed);
});
