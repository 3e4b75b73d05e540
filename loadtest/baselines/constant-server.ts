// Express with its default settings, answering every tile with the bytes given in base64.
import express from 'express';
import { MVT_TYPE } from '../../workers/common/tile.js';

const body = Buffer.from(process.argv[2], 'base64');

express()
  .get('/:source/:z/:x/:y', (_request, response) =>
    response.type(MVT_TYPE).set('Content-Encoding', 'br').send(body),
  )
  .get('/_/ready', (_request, response) => response.end())
  .listen(Number(process.env.PORT), '127.0.0.1');
