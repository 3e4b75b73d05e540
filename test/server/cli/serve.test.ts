import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { collection, labelled, point } from '../../support/geojson.js';
import { rawRequest } from '../../support/raw-http.js';
import { eventually, makeFolder, runProgram, startServer } from '../../support/server.js';
import { fetchTile } from '../../support/tiles.js';

/** A web server that holds back its file until it is told to send it. */
async function slowOrigin() {
  let send!: () => void;
  const allowed = new Promise<void>((resolve) => (send = resolve));
  const origin = createServer(async (_req, res) => {
    await allowed;
    res.end(JSON.stringify(labelled('remote')));
  }).listen(0, '127.0.0.1');
  await once(origin, 'listening');
  onTestFinished(() => void origin.close().closeAllConnections());
  const { port } = origin.address() as AddressInfo;
  return { port, input: `http://127.0.0.1:${port}/far.geojson?signature=hush`, send };
}

describe('tilewright serve', () => {
  it('listens at once, and a tile of a source that is loading waits for it', async () => {
    const { input, send } = await slowOrigin();
    const server = await startServer([input], { waitForReady: false });
    const tile = fetchTile(`${server.url}/far/0/0/0`);
    expect((await server.json('/catalog')).tiles.far.state).toBe('loading');
    expect((await server.get('/health')).status).toBe(200);
    const early = await server.get('/_/ready');
    expect([early.status, early.headers.get('retry-after')]).toEqual([503, '1']);
    expect(early.headers.get('keep-alive')).toBe('timeout=75');

    send();
    expect((await tile).features[0].properties).toEqual({ label: 'remote' });
    await eventually(async () => expect((await server.get('/_/ready')).status).toBe(200));
    await eventually(() => expect(server.output.stdout).toContain(`${server.url}/far/{z}/{x}/{y}`));
    expect(server.output.stdout).toMatch(/Loaded far: 1 feature, \d+ B, [\d.]+ m?s/);
    expect(server.output.stdout).not.toContain('hush');
  });

  it('on SIGTERM stops being ready, finishes the requests in flight and exits 0', async () => {
    const { input, send } = await slowOrigin();
    const server = await startServer([input], { waitForReady: false });
    await server.get('/catalog');
    const tile = fetchTile(`${server.url}/far/0/0/0`);
    // Requests are taken in order, so the tile's has arrived when a later one is answered.
    await Promise.all([server.get('/health'), server.get('/health')]);
    const exited = server.stop();
    await eventually(async () =>
      expect((await server.json('/_/ready')).detail).toMatch(/shutting down/),
    );
    send();
    expect((await tile).features).toHaveLength(1);
    expect(await exited).toMatchObject({ code: 0, stderr: '' });
  });

  it('stops in the middle of a load', async () => {
    const server = await startServer([(await slowOrigin()).input], { waitForReady: false });
    await server.get('/catalog');
    expect(await server.stop('SIGINT')).toMatchObject({ code: 0, stderr: '' });
  });

  it('goes on serving, unready, for the shutdown delay', async () => {
    const server = await startServer(['--shutdown-delay', '1h']);
    void server.stop();
    await eventually(async () => expect((await server.get('/_/ready')).status).toBe(503));
    expect(await server.json('/catalog')).toEqual({ tiles: {} });
  });

  it('on a public address answers any host name, and hints at --cors', async () => {
    const server = await startServer(['--host', '0.0.0.0']);
    expect(server.output.stdout).toContain('--cors');
    const { status } = await rawRequest(`${server.url}/health`, { host: 'maps.example.org' });
    expect(status).toBe(200);
    await server.stop();
  });

  it('says in one line that the port is in use', async () => {
    const { port } = await slowOrigin();
    const { code, stderr } = await runProgram(['serve'], { env: { PORT: String(port) } });
    expect(code).toBe(1);
    expect(stderr).toBe(
      `tilewright: cannot listen on 127.0.0.1:${port}: the port is in use; choose another with --port\n`,
    );
  });

  const cwd = makeFolder({
    'cut.geojson': JSON.stringify(labelled('x')).slice(0, -20),
    'metres.geojson': collection([point(2600000, 1200000)]),
    'notes.docx': 'words',
    'package.json': { name: 'no map' },
    'typo.yaml': 'prot: 80',
  });

  it.each([
    [['missing.geojson'], /missing\.geojson: no such file/],
    [['cut.geojson'], /cut\.geojson.*line 1/],
    [['metres.geojson'], /metres\.geojson.*--crs/],
    [['notes.docx'], /notes\.docx.*GeoJSON/],
    [['package.json'], /package\.json: /],
    [['ftp://user:hush@localhost/a.csv'], /^(?!.*hush).*expected a file, a folder/],
    [['--config', 'typo.yaml'], /typo\.yaml, line 1: prot: unknown key/],
    [['--cache-size', 'big'], /--cache-size: expected a size/],
  ])('refuses %j in one line', async (args, message) => {
    const { code, stderr } = await runProgram(['serve', '--port', '0', ...args], { cwd });
    expect(code).toBe(1);
    expect(stderr).toMatch(/^tilewright: .*\n$/);
    expect(stderr).toMatch(message);
  });

  it('knows its version', async () => {
    const manifest = readFileSync(join(import.meta.dirname, '../../../package.json'), 'utf8');
    expect((await runProgram(['--version'])).stdout.trim()).toBe(JSON.parse(manifest).version);
  });
});
