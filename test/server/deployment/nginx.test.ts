import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { freePort, nginx, runNginx } from '../../support/nginx.js';
import { findProgram } from '../../support/programs.js';
import { eventually, makeFolder, startServer } from '../../support/server.js';
import { decodeTile } from '../../support/tiles.js';

const openssl = findProgram('openssl', 'apt-get install openssl');
const READ_TOKEN = 'read-token-of-some-length';
const WRITE_TOKEN = 'write-token-of-some-length';

/** Runs the configuration that the manual gives, with only its addresses and files changed. */
function startNginx(port, upstream) {
  const folder = makeFolder();
  const subject = '-subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  const certify = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes ${subject}`;
  const files = '-keyout example.org.key -out example.org.crt';
  execFileSync(openssl, `${certify} ${files}`.split(' '), { cwd: folder, stdio: 'ignore' });
  const site = /```nginx\n(.*?)```/s
    .exec(readFileSync('docs/deployment.md', 'utf8'))[1]
    .replace('127.0.0.1:3000', new URL(upstream).host)
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replaceAll('/etc/ssl', folder);
  const child = runNginx(site, folder);
  return { child, ca: readFileSync(join(folder, 'example.org.crt')) };
}

describe.skipIf(!nginx || !openssl).each(['--trust-proxy', '--public-url'])(
  'behind nginx with TLS and a path prefix, given %s',
  (option) => {
    let base, proxy;
    const withToken = (path) => `${base}${path}?token=${READ_TOKEN}`;

    async function open(url, { body, ...options } = {}) {
      expect(url.slice(0, base.length + 1)).toBe(`${base}/`);
      const [response] = await once(
        request(url, { ca: proxy.ca, ...options }).end(body),
        'response',
      );
      return response;
    }

    async function read(url, options?) {
      const response = await open(url, options);
      expect(response.statusCode, url).toBeLessThan(300);
      return buffer(response);
    }

    const json = async (url, options?) => JSON.parse(await read(url, options));

    async function expectTile(template) {
      const { features } = decodeTile(await read(template.replace(/\{[zxy]\}/g, '0')));
      expect(features.length).toBeGreaterThan(100);
    }

    beforeAll(async () => {
      const port = await freePort();
      base = `https://127.0.0.1:${port}/maps`;
      const value = option === '--public-url' ? base : '127.0.0.1';
      const env = { TILEWRIGHT_READ_TOKEN: READ_TOKEN, TILEWRIGHT_WRITE_TOKEN: WRITE_TOKEN };
      const server = await startServer([resolve('data/countries.geojson'), option, value], { env });
      proxy = startNginx(port, server.url);
      await eventually(() => read(`${base}/_/ready`));
    });

    afterAll(() => void proxy?.child.kill());

    it('gives TileJSON whose tiles work, whatever headers the client forges', async () => {
      const headers = {
        'X-Forwarded-Host': 'other.invalid',
        'X-Forwarded-Port': '1',
        'X-Forwarded-Prefix': '/other',
        'X-Forwarded-Proto': 'http',
      };
      await expectTile((await json(withToken('/countries'), { headers })).tiles[0]);
    });

    it('gives a style whose source works', async () => {
      const [source] = Object.values((await json(withToken('/countries/style.json'))).sources);
      await expectTile((source.url ? await json(source.url) : source).tiles[0]);
    });

    it('gives a viewer whose files are all under the prefix', async () => {
      const page = String(await read(withToken('/')));
      const links = [...page.matchAll(/<(?:script|link)[^>]* (?:src|href)="([^"]+)"/g)];
      expect(links.length).toBeGreaterThan(1);
      for (const [, link] of links) await read(new URL(link, `${base}/`).href);
    });

    it('passes on a write, and its event at once', async () => {
      const events = await open(withToken('/_/events'));
      let received = '';
      events.on('data', (text) => (received += text)).on('error', () => {});
      const features = [
        { type: 'Feature', id: 1, geometry: { type: 'Point', coordinates: [1, 2] } },
      ];
      await read(`${base}/vans`, {
        method: 'PUT',
        headers: { Authorization: `Bearer ${WRITE_TOKEN}`, 'Content-Type': 'application/json' },
        body: JSON.stringify({ type: 'FeatureCollection', features }),
      });
      await eventually(() => expect(received).toContain('"vans"'));
      events.destroy();
    });

    it('keeps tiles from those without the token, and metrics from everyone', async () => {
      expect((await open(`${base}/countries/0/0/0`)).resume().statusCode).toBe(401);
      expect((await open(withToken('/_/metrics'))).resume().statusCode).toBe(404);
    });
  },
);
