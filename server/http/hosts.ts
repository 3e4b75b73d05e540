import type { Logger } from 'pino';
import { UserError } from '../../workers/common/errors.js';
import type { Config } from '../config/schema.js';
import { warnOnce } from '../log.js';

const LOOPBACK = /^(?:(?:[\w-]+\.)*localhost\.?|127(?:\.\d{1,3}){3}|\[::1\])(?::\d+)?$/i;

/** Takes a host as a URL has it, with or without a port. */
export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host);
}

/**
 * The rule of a server bound to loopback. Without it, a page whose name was made to resolve to
 * 127.0.0.1 could read everything, as the browser would take us for the page's own origin.
 */
export function loopbackHostRule({ public_url }: Config, log: Logger): (host?: string) => void {
  const publicName = public_url && new URL(public_url).hostname;
  const warn = warnOnce(log);
  return (host) => {
    if (host === undefined || isLoopback(host)) return;
    const name = host.replace(/:\d+$/, '').toLowerCase();
    if (name === publicName) return;
    const message = `the host "${name.slice(0, 200)}" is refused, as the server is bound to loopback; --public-url allows it`;
    warn(message);
    throw new UserError(message, 'forbidden');
  };
}
