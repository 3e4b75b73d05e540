import { hash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Request, Response, Router } from 'express';
import { UserError } from '../../workers/common/errors.js';
import { acceptedEncodings } from './request.js';
import { sendPacked } from './respond.js';

const FOLDER = new URL('../../viewer/', import.meta.url);

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "worker-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  "img-src 'self' data: blob:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'self'",
].join('; ');

interface Asset {
  identity: Buffer;
  gzip: Buffer;
  hash: string;
}

let assets: Promise<Map<string, Asset>> | undefined;

/** The page and its files hold no data, so they need no token: the page asks for it. */
export function viewerRoutes(router: Router): void {
  router.get('/', (req, res) => {
    // The page's addresses are relative, so /maps must become /maps/.
    const [, segment, query] = /([^/?]*)(\?.*|)$/.exec(req.originalUrl)!;
    if (segment) return res.redirect(`./${segment}/${query}`);
    return sendAsset(req, res, 'index.html');
  });
  router.get('/_/viewer/:file', (req, res) => sendAsset(req, res, req.params.file));
  router.get('/_/live.js', (req, res) => sendAsset(req, res, 'live.js'));
}

async function sendAsset(req: Request, res: Response, name: string): Promise<void> {
  assets ??= loadAssets();
  // A failure, such as having no file handle left, must not last.
  assets.catch(() => (assets = undefined));
  const asset = (await assets).get(name);
  if (!asset) throw new UserError(`the viewer has no file "${name}"`, 'not-found');
  const encoding = acceptedEncodings(req).includes('gzip') ? 'gzip' : 'identity';
  res.set({ 'Content-Security-Policy': POLICY, 'Referrer-Policy': 'no-referrer' });
  sendPacked(res, { body: asset[encoding], encoding, hash: asset.hash }, extname(name));
}

async function loadAssets(): Promise<Map<string, Asset>> {
  const loaded = new Map<string, Asset>();
  for (const name of await readdir(FOLDER)) {
    const identity = await readFile(new URL(name, FOLDER));
    const packed = await promisify(gzip)(identity);
    loaded.set(name, { identity, gzip: packed, hash: hash('sha1', packed, 'base64url') });
  }
  return loaded;
}
