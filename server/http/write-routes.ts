import type { Request, RequestHandler, Response, Router } from 'express';
import { UserError } from '../../workers/common/errors.js';
import { faultOfKey } from '../../workers/common/live/keys.js';
import type { Body, ParsedWrite, WriteInput } from '../../workers/common/live/tasks.js';
import type { Applied, Write } from '../../workers/common/live/write.js';
import type { Context } from '../context.js';
import type { Builders } from '../live/builders.js';
import type { LiveLayer } from '../live/layer.js';
import { Pacer } from '../live/pacer.js';
import { noFeature, noLayer } from '../live/refusals.js';
import { BodyReader } from './body.js';
import { conditionFailed, conditionOf } from './conditions.js';
import { hasToken } from './tokens.js';

/** One request, on the layer that it names. */
interface Writing {
  req: Request;
  res: Response;
  layer: LiveLayer;
  builders: Builders;
  /** The key of the feature that the URL names, if it names one. */
  key: string | undefined;
}

type Params = { source: string; id?: string };

export function writeRoutes(router: Router, context: Context): void {
  const bodies = new BodyReader(context.config.max_body_size);
  const pacer = new Pacer();

  function route(
    work: (writing: Writing) => Promise<void>,
    { create = false } = {},
  ): RequestHandler<Params> {
    return async (req, res) => {
      checkWriteToken(req, context);
      // It may be what is left of /layer/features/.. or of an empty id, and must not reach the layer.
      if (req.method !== 'POST' && req.path.endsWith('/')) {
        throw new UserError(`the URL of a ${req.method} cannot end in a slash`);
      }
      const { source, id: key } = req.params;
      const fault = key !== undefined && faultOfKey(key);
      if (fault) throw new UserError(fault);
      if (!context.live) await context.catalog.discovery;
      if (!context.live) throw new UserError('live layers are not available', 'unavailable');
      const { builders } = context.live;
      await context.live.use(source, create, (layer) => work({ req, res, layer, builders, key }));
    };
  }

  const withBody =
    (scopeOf: (key: string) => WriteInput['scope']) =>
    (writing: Writing): Promise<void> =>
      bodies.read(writing.req, (body) =>
        pacer.run(() => writeBody(writing, body, scopeOf(writing.key!))),
      );

  router.post('/:source/features', route(withBody(() => 'features')));
  router.put('/:source/features/:id', route(withBody((key) => ({ key }))));
  router.put(
    '/:source',
    route(
      withBody(() => 'layer'),
      { create: true },
    ),
  );
  router.delete(
    '/:source/features/:id',
    route((writing) => pacer.run(() => deleteOne(writing))),
  );
  router.delete('/:source/features', route(withBody(() => 'ids')));
  router.delete('/:source', route(deleteLayer));
}

function checkWriteToken(req: Request, { config }: Context): void {
  if (config.write_token === undefined) {
    throw new UserError(
      'writes are off; start the server with TILEWRIGHT_WRITE_TOKEN set to a secret, and send that as "Authorization: Bearer TOKEN"',
      'forbidden',
    );
  }
  if (hasToken(req, config.write_token)) return;
  throw new UserError(
    'the write token is missing or wrong; send it as "Authorization: Bearer TOKEN"',
    'unauthorized',
  );
}

async function writeBody(writing: Writing, body: Body, scope: WriteInput['scope']): Promise<void> {
  const { layer, builders, key } = writing;
  const { id, order_by: orderBy } = layer.settings;
  const parsed = await builders.parse({ body, scope, id, orderBy });
  const applied = await commit(writing, scope === 'layer' ? 'replace' : 'change', parsed.lines);
  const isNew = scope === 'layer' ? applied.createdLayer : key !== undefined && applied.created > 0;
  answer(writing, applied, parsed, isNew ? 201 : 200);
}

async function deleteOne(writing: Writing): Promise<void> {
  const { key, layer } = writing;
  const applied = await commit(writing, 'change', new TextEncoder().encode(`${key}\t\t\n`));
  if (applied.deleted === 0) throw noFeature(layer.name, key!);
  answer(writing, applied);
}

/** A configured layer stays, empty. */
async function deleteLayer(writing: Writing): Promise<void> {
  answer(writing, await commit(writing, writing.layer.settings.live ? 'replace' : 'remove'));
}

async function commit(
  { req, layer, key }: Writing,
  kind: Exclude<Write['kind'], 'expire'>,
  lines: Uint8Array = new Uint8Array(),
): Promise<Applied> {
  const condition = conditionOf(req, key);
  const outcome = await layer.write({ kind, lines, create: layer.settings.live, condition });
  if (!('refused' in outcome)) return outcome;
  throw outcome.refused === 'condition' ? conditionFailed(condition!) : noLayer(layer.name);
}

function answer(
  { res, key }: Writing,
  { version, created, updated, deleted, skipped }: Applied,
  { ids, superseded = 0, withoutGeometry = 0 }: Partial<ParsedWrite> = {},
  status = 200,
): void {
  skipped += superseded;
  const json = JSON.stringify({ version, created, updated, deleted, skipped, withoutGeometry });
  // The ids were written out on a worker.
  const body = ids === undefined ? json : `${json.slice(0, -1)},"ids":${ids}}`;
  // One feature has the layer's version only if this very write stored it.
  if (key === undefined || created + updated > 0) res.setHeader('ETag', `"${version}"`);
  res.setHeader('Cache-Control', 'no-store').setHeader('Content-Type', 'application/json');
  res.status(status).setHeader('Content-Length', Buffer.byteLength(body)).end(body);
}
