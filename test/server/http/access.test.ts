import { beforeAll, describe, expect, it } from 'vitest';
import { labelled } from '../../support/geojson.js';
import { rawRequest } from '../../support/raw-http.js';
import { eventually, makeFolder, startServer, type TestServer } from '../../support/server.js';
import { fetchTile } from '../../support/tiles.js';

const folder = makeFolder({ 'a.geojson': labelled('a') });
const TOKEN = 'read+/secret=';
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
const FORWARDED = {
  'x-forwarded-proto': 'https',
  'x-forwarded-host': 'maps.example.org',
  'x-forwarded-prefix': '/tiles/',
};

let plain: TestServer;
let guarded: TestServer;
let published: TestServer;

beforeAll(async () => {
  [plain, guarded, published] = await Promise.all([
    startServer([folder]),
    startServer([folder, '--cors', 'https://*.example.org', '--trust-proxy', 'loopback'], {
      env: { TILEWRIGHT_READ_TOKEN: TOKEN, TILEWRIGHT_WRITE_TOKEN: 'write-secret' },
      config: {
        sources: {
          b: { input: `${folder}/a.geojson`, cache_control: 'public, s-maxage=9, max-age=5' },
        },
        log_level: 'debug',
      },
    }),
    startServer([folder, '--cors', '*', '--public-url', 'https://maps.example.org/v1/']),
  ]);
});

const allowedOrigin = async (server: TestServer, origin: string, path = '/a/0/0/0') =>
  (await rawRequest(server.url + path, { origin })).headers['access-control-allow-origin'];

const tileUrl = async (server: TestServer, headers = {}, path = '/a') =>
  (await rawRequest(server.url + path, headers)).json().tiles[0];

describe('CORS', () => {
  it.each(['/a/0/0/0', '/a', '/catalog'])('lets only loopback pages read %s', async (path) => {
    for (const origin of ['http://localhost:5173', 'https://127.0.0.1', 'http://[::1]:80']) {
      expect(await allowedOrigin(plain, origin, path)).toBe(origin);
    }
    for (const origin of [
      'https://localhost.example.org',
      'http://127.0.0.1.example.org',
      'null',
    ]) {
      expect(await allowedOrigin(plain, origin, path)).toBeUndefined();
    }
  });

  it('logs a refused origin once, with the option that allows it', async () => {
    for (const name of ['one', 'one', 'two']) await allowedOrigin(plain, `https://${name}.test`);
    await eventually(() => expect(plain.output.stdout).toContain('two.test'));
    expect(plain.logs.filter(({ msg }) => /one\.test.*--cors/.test(msg))).toHaveLength(1);
  });

  it('tells the author of a page that was opened as a file what to do', async () => {
    await allowedOrigin(plain, 'null');
    await eventually(() => expect(plain.output.stdout).toMatch(/as a file.*from localhost/));
  });

  it('takes a wildcard for subdomains alone', async () => {
    expect(await allowedOrigin(guarded, 'https://a.b.example.org')).toBe('https://a.b.example.org');
    for (const origin of ['https://badexample.org', 'http://a.example.org', 'http://localhost']) {
      expect(await allowedOrigin(guarded, origin)).toBeUndefined();
    }
  });

  it('does not vary by origin when all are allowed, and exposes our headers', async () => {
    const { headers } = await rawRequest(`${published.url}/a/0/0/0`);
    expect(headers).toMatchObject({ vary: 'Accept-Encoding', 'access-control-allow-origin': '*' });
    expect(headers['access-control-expose-headers']).toMatch(/ETag.*Tilewright-Thinned/);
  });

  it('answers a preflight without a token', async () => {
    const preflight = (origin: string) =>
      rawRequest(
        `${guarded.url}/b/0/0/0`,
        { origin, 'access-control-request-headers': 'authorization' },
        'OPTIONS',
      );
    expect(await preflight('https://app.example.org')).toMatchObject({
      status: 204,
      headers: { 'access-control-allow-headers': 'authorization' },
    });
    expect((await preflight('https://app.example.com')).status).toBe(403);
  });
});

describe('a server on loopback', () => {
  it.each(['/a/0/0/0', '/catalog'])('refuses %s to other host names', async (path) => {
    const status = async (server: TestServer, host: string) =>
      (await rawRequest(server.url + path, { host })).status;
    expect(await status(plain, 'localhost:3000')).toBe(200);
    expect(await status(plain, 'maps.example.org')).toBe(403);
    expect(await status(published, 'Maps.Example.org:443')).toBe(200);
    expect(await status(published, 'other.example.org')).toBe(403);
    await eventually(() =>
      expect(plain.logs.filter(({ msg }) => msg.includes('--public-url'))).toHaveLength(1),
    );
  });
});

describe('an advertised URL', () => {
  it('ignores forwarded headers unless the proxy is trusted', async () => {
    expect(await tileUrl(plain, FORWARDED)).toContain(`${plain.url}/a/{z}/{x}/{y}`);
    expect(await tileUrl(guarded, { ...FORWARDED, ...bearer(TOKEN) }, '/b')).toMatch(
      /^https:\/\/maps\.example\.org\/tiles\/b\/{z}\/{x}\/{y}\?v=[\w-]+$/,
    );
  });

  it('is the public URL if there is one', async () => {
    expect(await tileUrl(published, FORWARDED)).toContain('https://maps.example.org/v1/a/{z}/');
  });

  it.each([
    { 'x-forwarded-host': 'a.example.org/"><b>' },
    { 'x-forwarded-proto': 'javascript' },
    { 'x-forwarded-prefix': '@other.example.org' },
  ])('is never made of %j', async (headers) => {
    const answer = await rawRequest(`${guarded.url}/b`, { ...headers, ...bearer(TOKEN) });
    expect(answer.status).toBe(400);
  });
});

describe('with a read token', () => {
  it.each(['/b/0/0/0', '/b', '/catalog', '/nowhere/0/0/0'])('%s needs it', async (path) => {
    await guarded.get(path, { headers: bearer(TOKEN) });
    for (const answer of [
      await guarded.get(path),
      await guarded.get(`${path}?token=wrong`),
      await guarded.get(path, { headers: bearer(TOKEN.slice(0, -1)) }),
    ]) {
      expect(answer.status).toBe(401);
      expect(answer.headers.get('www-authenticate')).toBe('Bearer');
    }
  });

  it('health and readiness stay open', async () => {
    expect((await guarded.get('/health')).status).toBe(200);
    expect((await guarded.get('/_/ready')).status).toBe(200);
  });

  it('TileJSON fetched with ?token= gives tile URLs that work, and are cached privately', async () => {
    const url = await tileUrl(guarded, {}, `/b?token=${TOKEN}`);
    const tile = await fetchTile(url.replace('{z}/{x}/{y}', '0/0/0'));
    expect(tile.features).toHaveLength(1);
    expect(tile.headers.get('cache-control')).toBe('private, max-age=31536000, immutable');
  });

  it('no shared cache may keep anything', async () => {
    const caching = async (path: string) =>
      (await guarded.get(path, { headers: bearer(TOKEN) })).headers.get('cache-control');
    expect(await caching('/b/0/0/0')).toBe('private, max-age=5');
    expect(await caching('/b')).toBe('private, no-cache');
  });

  it('the write token reads too, but not from a URL', async () => {
    expect(await tileUrl(guarded, bearer('write-secret'), '/b')).not.toContain('token');
    expect((await guarded.get('/b?token=write-secret')).status).toBe(401);
  });

  it('the log shows neither', async () => {
    await rawRequest(`${guarded.url}/b`, { origin: `https://write-secret.test/?token=${TOKEN}` });
    await eventually(() => expect(guarded.output.stdout).toContain('***.test'));
    expect(guarded.output.stdout).not.toContain('secret');
  });
});
