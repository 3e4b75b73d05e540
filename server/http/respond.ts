import type { Request, Response } from 'express';
import type { PackedJson } from '../../workers/common/query.js';
import type { Config } from '../config/schema.js';

/** Unless a route says otherwise, an answer may be stored, but not used again without asking. */
export function cacheControl({ read_token }: Config, wanted = 'no-cache'): string {
  if (read_token === undefined) return wanted;
  const directives = wanted.split(',').map((directive) => directive.trim());
  const kept = directives.filter((directive) => !/^(public|private|s-maxage)\b/i.test(directive));
  return ['private', ...kept].join(', ');
}

/** Whether the client holds this very content. `hash` is an ETag's text without its quotes. */
export function isFresh(req: Request, hash: string): boolean {
  const held = req.headers['if-none-match'];
  return held !== undefined && (held.includes(`"${hash}"`) || held === '*');
}

/** For small answers. What may be large is written and compressed on a worker. */
export function sendJson(res: Response, value: unknown, type = 'application/json'): void {
  const body = Buffer.from(JSON.stringify(value));
  res.setHeader('Content-Type', type);
  res.setHeader('Content-Length', body.length);
  res.end(body);
}

/** For a body that is already hashed and compressed. */
export function sendPacked(
  res: Response,
  { body, encoding, hash }: PackedJson,
  type: string,
): void {
  res.setHeader('ETag', `W/"${hash}"`);
  if (isFresh(res.req, hash)) return void res.status(304).end();
  if (encoding !== 'identity') res.setHeader('Content-Encoding', encoding);
  res.setHeader('Content-Length', body.length);
  res.type(type).end(body);
}
