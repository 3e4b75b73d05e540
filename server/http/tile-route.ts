/**
 * The hot path. It is the router's first route and applies the access rules itself, so that a
 * cached tile meets no middleware and no promise, and has its headers written in one call.
 */
import type { Request, Response, Router } from 'express';
import { MVT_TYPE, type Tile } from '../../workers/common/tile.js';
import type { Context } from '../context.js';
import type { Job } from '../pools/job.js';
import type { Source, SourceDescription, TileRequest } from '../sources/source.js';
import type { Access } from './access.js';
import { jobFor, queryOf, readySource } from './request.js';
import { cacheControl, isFresh } from './respond.js';
import { parseTilePath, tileRequestOf, type TilePath } from './tile-request.js';
import { checkReadToken } from './tokens.js';

const TILE_PATH = /^\/(?!_\/)([^/]+)\/([^/]+)\/([^/]+)\/([^/]+)$/;
const FOR_GOOD = 'max-age=31536000, immutable';

export function tileRoute(router: Router, context: Context, access: Access): void {
  const { catalog, config, tiles } = context;
  const { requests } = context.metrics;
  const immutable = cacheControl(config, `public, ${FOR_GOOD}`);
  const revalidate = cacheControl(config);

  // With `get`, Express would answer OPTIONS for the like paths of an app that we are mounted in.
  router.all(TILE_PATH, (req, res, next) => {
    if (req.method !== 'GET' && req.method !== 'HEAD') return next();
    if (!access.isOurs(req)) return next('router');
    requests.observe(res, 'tile');
    access.checkHost(req);
    checkReadToken(req, config);
    const { 0: name, 1: z, 2: x, 3: y } = req.params;
    const path = parseTilePath(z, x, y);
    const source = catalog.resolve(name);
    if (source?.status.state === 'ready') {
      return serve(req, res, path, source, source.status.description);
    }
    return readySource(context, name).then(({ source, description }) =>
      serve(req, res, path, source, description),
    );
  });

  function serve(
    req: Request,
    res: Response,
    path: TilePath,
    source: Source,
    description: SourceDescription,
  ): Promise<void> | void {
    const query = req.url.includes('?') ? queryOf(req) : undefined;
    const request = tileRequestOf(req, path, query, description);
    const version = query?.get('v');
    const tile = tiles.cached(source, request);
    if (!tile) return cutAndSend(req, res, source, request, description, version);
    return send(req, res, tile, description, cachingOf(description, version));
  }

  async function cutAndSend(
    req: Request,
    res: Response,
    source: Source,
    request: TileRequest,
    description: SourceDescription,
    version?: string | null,
  ): Promise<void> {
    const job = jobFor(res, source.name);
    const tile = await tiles.cut(source, request, job);
    // After a change in mid-cut, nobody can say which version the tile is of.
    const { status } = source;
    const isCurrent = status.state === 'ready' && status.description.contentHash === version;
    send(req, res, tile, description, cachingOf(description, isCurrent ? version : null), job);
  }

  function cachingOf(description: SourceDescription, version?: string | null): string {
    const { contentHash, cacheControl: own } = description;
    const isVersioned = version && version === contentHash;
    if (!own) return isVersioned ? immutable : revalidate;
    // A version says how long a tile stays right, not who may keep it.
    if (!isVersioned || /no-store/i.test(own)) return cacheControl(config, own);
    return /private/i.test(own) ? `private, ${FOR_GOOD}` : immutable;
  }

  function send(
    req: Request,
    res: Response,
    { body, encoding, hash, thinned, workMs }: Tile,
    { contentType }: SourceDescription,
    caching: string,
    job?: Job,
  ): void {
    const { vary, others } = access.cors(req);
    const headers = ['ETag', `W/"${hash}"`, 'Cache-Control', caching, ...others];
    // An app that we are mounted in may have set its own.
    if (res.hasHeader('vary')) res.vary(vary);
    else headers.push('Vary', vary);
    if (thinned) {
      headers.push('Tilewright-Thinned', 'true');
      requests.thinnedTiles++;
    }
    if (job) {
      const timing = `queue;dur=${job.waitedMs.toFixed(2)}, cut;dur=${workMs.toFixed(2)}`;
      headers.push('Server-Timing', timing);
    }

    if (isFresh(req, hash)) return void res.writeHead(304, headers).end();
    if (body.length === 0 && contentType === MVT_TYPE)
      return void res.writeHead(204, headers).end();
    headers.push('Content-Type', contentType, 'Content-Length', String(body.length));
    if (encoding !== 'identity') headers.push('Content-Encoding', encoding);
    res.writeHead(200, headers).end(body);
  }
}
