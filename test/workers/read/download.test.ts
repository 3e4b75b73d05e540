import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, it } from 'vitest';
import { featureOf, read } from '../../support/read.js';

const POINT = featureOf('Point', [1, 2]);
const BODY = JSON.stringify(POINT);

function pointShp() {
  const bytes = Buffer.alloc(128);
  bytes.writeInt32BE(9994);
  bytes.writeInt32BE(64, 24);
  bytes.writeInt32BE(10, 104);
  bytes.writeInt32LE(1, 108);
  bytes.writeDoubleLE(111319.49, 112);
  return bytes;
}

const ROUTES = {
  '/a.geojson': (response) => response.end(BODY),
  '/items': (response) => response.setHeader('content-type', 'application/geo+json').end(BODY),
  '/a.geojson.gz': (response) => response.end(gzipSync(BODY)),
  '/b.geojson.gz': (response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(BODY)),
  '/moved.geojson': (response) => response.writeHead(302, { location: '/a.geojson' }).end(),
  '/private.geojson': (response, { headers }) =>
    response.writeHead(headers.authorization === `Basic ${btoa('me:p@ss')}` ? 200 : 401).end(BODY),
  '/torn.geojson': (response) =>
    response.writeHead(200, { 'content-length': 999 }).write(`${BODY}\n`, () => response.destroy()),
  '/vast.geojson': (response) => response.writeHead(200, { 'content-length': 1e12 }).write('{'),
  '/a.shp': (response) => response.end(pointShp()),
  '/a.prj': (response) => response.end('EPSG:3857'),
};

const server = createServer((request, response) => {
  const route = ROUTES[request.url.split('?')[0]];
  if (route) route(response, request);
  else response.writeHead(404).end();
}).listen(0, '127.0.0.1');
await once(server, 'listening');
const host = `127.0.0.1:${server.address().port}`;
afterAll(() => void server.close().closeAllConnections());

describe('a URL', () => {
  it.each([
    'a.geojson?key=1',
    'items?f=json',
    'a.geojson.gz',
    'b.geojson.gz',
    'moved.geojson',
    'private.geojson',
  ])('is read: %s', async (path) => {
    expect((await read(`http://me:p%40ss@${host}/${path}`)).features).toEqual([POINT]);
  });

  it("brings a Shapefile's side files along", async () => {
    const { features, notes } = await read(`http://${host}/a.shp?key=1`);
    expect(features[0].geometry.coordinates).toEqual([expect.closeTo(1), expect.closeTo(0)]);
    expect(notes).toEqual([expect.stringContaining('no .dbf')]);
  });

  it.each([
    ['none.geojson', 'the server has no such file'],
    ['private.geojson', 'the server answered HTTP 401'],
    ['torn.geojson', 'the download failed'],
    ['vast.geojson', 'the download is larger than'],
  ])('fails without showing its secrets: %s', (path, fault) =>
    expect(read(`http://me:secret@${host}/${path}?key=secret`)).rejects.toThrow(
      `http://${host}/${path}: ${fault}`,
    ),
  );
});
