// A baseline's cutter behind Express and piscina. Arguments: the baseline and the data set.
import { availableParallelism } from 'node:os';
import express from 'express';
import { Piscina } from 'piscina';
import { MVT_TYPE } from '../../workers/common/tile.js';
import type { PackedTile, TileTask } from './pooled-worker.js';

const [baseline, setName] = process.argv.slice(2);
const threads = availableParallelism();
// Node 20 does not pass module hooks on to threads.
const registerTsx = `import { register } from '${import.meta.resolve('tsx/esm/api')}'; register();`;

const pool = new Piscina<TileTask, PackedTile>({
  filename: new URL('pooled-worker.ts', import.meta.url).href,
  execArgv: ['--import', `data:text/javascript,${encodeURIComponent(registerTsx)}`],
  workerData: { baseline, setName },
  minThreads: threads,
  maxThreads: threads,
  concurrentTasksPerWorker: 2,
});
let readyThreads = 0;
pool.on('message', () => readyThreads++);

express()
  .set('etag', false)
  .get('/_/ready', (_request, response) => response.sendStatus(readyThreads < threads ? 503 : 200))
  .get('/:source/:z/:x/:y', async (request, response) => {
    const { source, z, x, y } = request.params;
    const { body, encoding, hash } = await pool.run({
      address: { z: Number(z), x: Number(x), y: Number(y) },
      encoding: request.acceptsEncodings('br') ? 'br' : 'identity',
      isWarmUp: source !== setName,
    });
    if (body.length === 0) return response.status(204).end();
    if (encoding !== 'identity') response.set('Content-Encoding', encoding);
    return response.type(MVT_TYPE).set('ETag', `W/"${hash}"`).send(body);
  })
  .listen(Number(process.env.PORT), '127.0.0.1');
