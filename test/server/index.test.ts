import { execFile } from 'node:child_process';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import express from 'express';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { createTileServer, UserError, type TileServer } from '../../dist/server/index.js';
import { labelled } from '../support/geojson.js';
import { makeFolder } from '../support/server.js';
import { fetchTile } from '../support/tiles.js';

const folder = makeFolder({ 'a.geojson': labelled('a') });
const headers = { authorization: 'Bearer open-sesame', origin: 'http://localhost' };
const app = express().set('query parser', false).set('trust proxy', 'loopback');
const host = app.listen(0, '127.0.0.1');
const listening = once(host, 'listening');
let tiles: TileServer;
let url: string;

beforeAll(async () => {
  tiles = await createTileServer({
    inputs: [folder],
    read_token: 'open-sesame',
    log_level: 'silent',
  });
  app.use((_req, res, next) => (res.vary('Cookie'), next()));
  app.use('/maps', tiles.router);
  app.use(tiles.router);
  app.all(['/about', '/maps/about', '/news/2027/1/2'], (_req, res) => res.send('theirs'));
  app.get('/fails', () => Promise.reject(new Error('their error')));
  app.use((error, _req, res, next) => (res.headersSent ? next(error) : res.status(418).end()));
  await listening;
  url = `http://127.0.0.1:${(host.address() as AddressInfo).port}`;
});

afterAll(async () => {
  host.close();
  await tiles.close();
});

describe('mounted in another app', () => {
  it.each(['/maps', ''])('at "%s", it serves tiles at the URL that it advertises', async (path) => {
    const { tiles } = await (await fetch(`${url}${path}/a?token=open-sesame`)).json();
    expect(tiles[0]).toContain(`${url}${path}/a/{z}`);
    const tile = await fetchTile(tiles[0].replace('{z}/{x}/{y}', '0/0/0'));
    expect(tile.features[0].properties).toEqual({ label: 'a' });
    expect(tile.headers.get('vary')).toBe('Cookie, Accept-Encoding, Origin');
    expect((await fetch(`${url}${path}/a/0/0/0`)).status).toBe(401);
  });

  it.each(['/about', '/maps/about', '/news/2027/1/2'])('it leaves %s alone', async (path) => {
    for (const method of ['GET', 'PUT', 'OPTIONS']) {
      const answer = await fetch(url + path, { method, headers: { origin: headers.origin } });
      expect(await answer.text()).toBe('theirs');
      expect(answer.headers.get('vary')).toBe('Cookie');
      expect(answer.headers.has('access-control-allow-origin')).toBe(false);
      expect(answer.headers.has('cache-control')).toBe(false);
    }
  });

  it("it leaves the app's errors to the app, and answers its own", async () => {
    expect((await fetch(`${url}/fails`)).status).toBe(418);
    const answer = await fetch(`${url}/maps/nowhere/0/0/0`, { headers });
    expect(await answer.json()).toMatchObject({ status: 404 });
  });

  it('it trusts the proxies that the app trusts', async () => {
    const forwarded = { ...headers, 'x-forwarded-host': 'example.org', 'x-forwarded-prefix': '/p' };
    const { tiles } = await (await fetch(`${url}/maps/a`, { headers: forwarded })).json();
    expect(tiles[0]).toContain('http://example.org/p/maps/a/{z}');
  });
});

describe('the library', () => {
  it('rejects an input that cannot be served', async () => {
    const broken = join(makeFolder({ 'b.geojson': '{"type":' }), 'b.geojson');
    const creating = createTileServer({ inputs: [broken], log_level: 'silent' });
    await expect(creating).rejects.toBeInstanceOf(UserError);
  });

  it('listens by itself, and lets the process end once it is closed', async () => {
    const script = `
      import { createTileServer } from 'tilewright';
      const tiles = await createTileServer({ inputs: [process.argv[1]], log_level: 'silent' });
      const { url } = await tiles.listen(0);
      console.log((await fetch(url + '/a/0/0/0')).status);
      await Promise.all([tiles.close(), tiles.close()]);`;
    const args = ['--input-type=module', '--eval', script, folder];
    expect((await promisify(execFile)(process.execPath, args)).stdout.trim()).toBe('200');
  });
});
