import type { Request, Response, Router } from 'express';
import { UserError } from '../../workers/common/errors.js';
import type { Encoding } from '../../workers/common/tile.js';
import type { Context } from '../context.js';
import type { Job } from '../pools/job.js';
import type { Queries } from '../sources/queries.js';
import type { SourceDescription } from '../sources/source.js';
import { featureQueryOf } from './feature-query.js';
import { acceptedEncodings, jobFor, queryOf, readySource } from './request.js';
import { sendPacked } from './respond.js';
import { selectionOf } from './selection.js';

const GEOJSON_TYPE = 'application/geo+json';

interface Question {
  queries: Queries;
  description: SourceDescription;
  encoding: Encoding;
  job: Job;
}

export function queryRoutes(router: Router, context: Context): void {
  async function questionOf(req: Request<{ source: string }>, res: Response): Promise<Question> {
    const { source, description } = await readySource(context, req.params.source);
    const { name, queries } = source;
    if (!queries) throw new UserError(`the source "${name}" gives only tiles`, 'not-found');
    // In a lane of their own, slow queries take turns with the source's tiles.
    const job = jobFor(res, `${name}/queries`);
    return { queries, description, encoding: acceptedEncodings(req)[0], job };
  }

  router.get('/:source/stats', async (req, res) => {
    const { queries, description, encoding, job } = await questionOf(req, res);
    const stats = await queries.stats(selectionOf(queryOf(req), description), encoding, job);
    sendPacked(res, stats, 'application/json');
  });

  router.get('/:source/features', async (req, res) => {
    const { queries, description, encoding, job } = await questionOf(req, res);
    const page = await queries.features(featureQueryOf(queryOf(req), description), encoding, job);
    sendPacked(res, page, GEOJSON_TYPE);
  });

  router.get('/:source/features/:id', async (req, res) => {
    const { queries, description, encoding, job } = await questionOf(req, res);
    const { source, id } = req.params;
    const { fields, simplify } = featureQueryOf(queryOf(req), description);
    const feature = await queries.feature(id, { fields, simplify }, encoding, job);
    if (!feature) throw new UserError(`"${source}" has no feature "${id}"`, 'not-found');
    sendPacked(res, feature, GEOJSON_TYPE);
  });
}
