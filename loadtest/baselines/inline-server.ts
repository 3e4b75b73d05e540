// Tilewright's own cut with no pool: it runs on the request thread. Argument: a data file.
import express from 'express';
import { parseFilter } from '../../dist/workers/common/filter/parse.js';
import { DEFAULT_TILE_SETTINGS, type Layer } from '../../dist/workers/common/layer.js';
import { MVT_TYPE } from '../../dist/workers/common/tile.js';
import { cutTile } from '../../dist/workers/cut/cut.js';
import { loadFile } from '../../dist/workers/load/file.js';
import { pack } from '../../dist/workers/pack.js';

const { snapshot } = await loadFile({ input: process.argv[2], build: {} });
const layer: Layer = {
  name: 'streets',
  settings: DEFAULT_TILE_SETTINGS,
  snapshots: [snapshot],
  version: 0,
};

const server = express()
  .set('etag', false)
  .get(['/health', '/_/ready'], (_request, response) => response.sendStatus(200))
  .get('/:source/:z/:x/:y', (request, response) => {
    const { z, x, y } = request.params;
    const address = { z: Number(z), x: Number(x), y: Number(y) };
    const filter = parseFilter(request.query.filter as string);
    const { body, encoding, hash } = pack(cutTile(layer, address, { filter }).bytes, 'br');
    if (body.length === 0) return response.status(204).end();
    if (encoding !== 'identity') response.set('Content-Encoding', encoding);
    return response.type(MVT_TYPE).set('ETag', `W/"${hash}"`).send(body);
  })
  .listen({ port: Number(process.env.PORT), host: '127.0.0.1', backlog: 4096 });
server.keepAliveTimeout = 80_000;
