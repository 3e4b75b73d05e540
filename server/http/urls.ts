import type { Request } from 'express';
import proxyAddr from 'proxy-addr';
import { UserError } from '../../workers/common/errors.js';
import type { Config } from '../config/schema.js';
import { tokenInUrl } from './tokens.js';

type Trust = (address: string, hop: number) => boolean;

const HOST = /^(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?$/i;
const PREFIX = /^(?:\/[\w.~%@:+=-]+)*$/;

/** Without `trust_proxy`, an app that we are mounted in decides. Our own trusts nobody. */
function isFromTrustedProxy(req: Request, { trust_proxy }: Config): boolean {
  const trust = trust_proxy
    ? proxyAddr.compile(trust_proxy)
    : (req.app.get('trust proxy fn') as Trust);
  return trust(req.socket.remoteAddress ?? '', 0);
}

/** The address at which this client sees our root, with no closing slash. */
function baseUrl(req: Request, config: Config): string {
  if (config.public_url !== undefined) return config.public_url;
  const trusted = isFromTrustedProxy(req, config);
  const forwarded = (name: string): string | undefined =>
    (trusted && req.get(`x-forwarded-${name}`)?.split(',')[0].trim()) || undefined;

  const ownScheme = 'encrypted' in req.socket ? 'https' : 'http';
  const scheme = forwarded('proto')?.toLowerCase() ?? ownScheme;
  const host = forwarded('host') ?? req.headers.host ?? '';
  const port = /:\d+$/.test(host) ? undefined : forwarded('port');
  const authority = port ? `${host}:${port}` : host;
  const prefix = forwarded('prefix')?.replace(/\/+$/, '') ?? '';

  const origin = `${scheme}://${authority}`;
  if (!/^https?$/.test(scheme) || !HOST.test(authority) || !URL.canParse(origin)) {
    throw new UserError('the Host or X-Forwarded headers do not make a valid address');
  }
  if (!PREFIX.test(prefix)) throw new UserError('X-Forwarded-Prefix is not a path such as /maps');
  return new URL(origin).origin + prefix + req.baseUrl;
}

/** A URL under a source that works for this client as its request did: `path` starts with a slash. */
export function sourceUrl(
  req: Request,
  config: Config,
  name: string,
  path = '',
  parameters = new URLSearchParams(),
): string {
  const query = new URLSearchParams(parameters);
  const token = tokenInUrl(req, config);
  if (token !== undefined) query.set('token', token);
  const segment = name.split(',').map(encodeURIComponent).join();
  return `${baseUrl(req, config)}/${segment}${path}${query.size > 0 ? `?${query.toString()}` : ''}`;
}
