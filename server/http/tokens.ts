import { hash, timingSafeEqual } from 'node:crypto';
import type { Request } from 'express';
import { UserError } from '../../workers/common/errors.js';
import type { Config } from '../config/schema.js';
import { queryOf } from './request.js';

/** Digests are of one length, so the time taken does not even tell how long the token is. */
function matches(given: string | null | undefined, token: string | undefined): boolean {
  if (!given || token === undefined) return false;
  return timingSafeEqual(hash('sha256', given, 'buffer'), hash('sha256', token, 'buffer'));
}

/** Whether the request has `Authorization: Bearer` with this token. */
export function hasToken(req: Request, token: string | undefined): boolean {
  return matches(/^Bearer +(\S+)$/i.exec(req.headers.authorization ?? '')?.[1], token);
}

/** The read token, if it is in the request's URL: the URLs that we answer with then carry it too. */
export function tokenInUrl(req: Request, { read_token }: Config): string | undefined {
  // A base64 token pasted into a URL has its plus signs read as spaces, which no token holds.
  const given = queryOf(req).get('token')?.replaceAll(' ', '+');
  return matches(given, read_token) ? read_token : undefined;
}

/** Whoever may write may also read. */
export function checkReadToken(req: Request, config: Config): void {
  const { read_token, write_token } = config;
  if (read_token === undefined) return;
  if (hasToken(req, read_token) || tokenInUrl(req, config) || hasToken(req, write_token)) return;
  throw new UserError(
    'the token is missing or wrong; send it as "Authorization: Bearer TOKEN" or in the query parameter "token"',
    'unauthorized',
  );
}
