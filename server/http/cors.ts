import type { Request, RequestHandler } from 'express';
import { UserError } from '../../workers/common/errors.js';
import type { Context } from '../context.js';
import { warnOnce } from '../log.js';
import { isLoopback } from './hosts.js';

const EXPOSED = 'ETag, Location, Retry-After, Server-Timing, Tilewright-Thinned';

export interface CorsHeaders {
  vary: string;
  /** Names and values by turns. */
  others: readonly string[];
}

const ANY_ORIGIN: CorsHeaders = { vary: 'Accept-Encoding', others: allowing('*') };
const NO_ORIGIN: CorsHeaders = { vary: 'Accept-Encoding, Origin', others: [] };

function allowing(origin: string): string[] {
  return [
    ...['Access-Control-Allow-Origin', origin],
    ...['Access-Control-Expose-Headers', EXPOSED],
    ...['Timing-Allow-Origin', origin],
  ];
}

function matches(origin: string, pattern: string): boolean {
  if (!pattern.includes('*')) return origin === pattern;
  const [scheme, domain] = pattern.split('*');
  return origin.startsWith(scheme) && origin.endsWith(domain);
}

const refusalOf = (origin: string): string =>
  origin === 'null'
    ? `a page opened as a file may not read from this server; serve it from localhost, or allow every page with --cors '*'`
    : `the origin "${origin.slice(0, 200)}" may not read from this server; --cors allows it`;

export type CorsRule = (req: Request) => CorsHeaders;

export function corsRule({ config, log }: Context): CorsRule {
  const { cors, public_url } = config;
  if (cors?.includes('*')) return () => ANY_ORIGIN;
  const publicOrigin = public_url && new URL(public_url).origin;
  const warn = warnOnce(log);

  return ({ headers }) => {
    const { origin } = headers;
    if (origin === undefined) return NO_ORIGIN;
    const host = origin.slice(origin.indexOf('://') + 3);
    const isListed = cors ? cors.some((pattern) => matches(origin, pattern)) : isLoopback(host);
    if (isListed || origin === publicOrigin) return { ...NO_ORIGIN, others: allowing(origin) };
    // Our own pages need no permission.
    if (host !== headers.host && headers['sec-fetch-site'] !== 'same-origin') {
      warn(refusalOf(origin));
    }
    return NO_ORIGIN;
  };
}

/** Sets the CORS headers, and answers preflights, which carry no token. */
export function applyCors(rule: CorsRule): RequestHandler {
  return (req, res, next) => {
    const { vary, others } = rule(req);
    res.vary(vary);
    for (let i = 0; i < others.length; i += 2) res.setHeader(others[i], others[i + 1]);
    if (req.method !== 'OPTIONS') return next();

    const { origin, 'access-control-request-headers': asked } = req.headers;
    if (origin !== undefined && others.length === 0) {
      throw new UserError(refusalOf(origin), 'forbidden');
    }
    res.vary('Access-Control-Request-Headers');
    res.setHeader('Access-Control-Allow-Methods', 'GET, HEAD, POST, PUT, DELETE');
    if (asked) res.setHeader('Access-Control-Allow-Headers', asked);
    res.setHeader('Access-Control-Max-Age', 7200);
    res.status(204).end();
  };
}
