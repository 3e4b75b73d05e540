import type { Request } from 'express';
import type { Context } from '../context.js';
import { corsRule, type CorsRule } from './cors.js';
import { loopbackHostRule } from './hosts.js';
import { hasToken } from './tokens.js';

/** The rules that differ between a server of our own and a router in somebody else's app. */
export interface Access {
  /** If not, the request passes on to the app's other routes, untouched. */
  isOurs(req: Request): boolean;
  checkHost(req: Request): void;
  cors: CorsRule;
}

export function standaloneAccess(context: Context, isOnLoopback: boolean): Access {
  const checkHost = isOnLoopback ? loopbackHostRule(context.config, context.log) : undefined;
  return {
    isOurs: () => true,
    checkHost: (req) => checkHost?.(req.headers.host),
    cors: corsRule(context),
  };
}

const OWN_SEGMENTS = new Set(['', '_', 'catalog', 'health']);
const TILE_SHAPE = /^\/[^/]+\/\d+\/\d+\/\d+(\.\w+)?$/;

export function mountedAccess(context: Context): Access {
  const { catalog, config } = context;
  const namesSources = (segment: string): boolean => {
    try {
      const names = decodeURIComponent(segment).split(',');
      return names.every((name) => catalog.get(name));
    } catch {
      return false;
    }
  };
  return {
    isOurs(req) {
      const { path } = req;
      const segment = path.split('/', 2)[1];
      if (OWN_SEGMENTS.has(segment) || namesSources(segment)) return true;
      // A write may name a layer that does not exist yet.
      if (hasToken(req, config.write_token)) return true;
      if (req.method === 'OPTIONS' && req.baseUrl !== '') {
        const method = req.headers['access-control-request-method'];
        return method === 'PUT' && config.write_token !== undefined;
      }
      // At an app's root, /news/2027/1/2 is as likely to be a page as a tile.
      return req.baseUrl !== '' && TILE_SHAPE.test(path);
    },
    checkHost: () => {},
    cors: corsRule(context),
  };
}
