import type { ChildProcess } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { loadConfig } from '../../../server/config/load.js';
import {
  collection,
  type LiveServer,
  point,
  sendWrite,
  startLiveServer,
} from '../../support/live.js';
import { freePort, nginx, runNginx } from '../../support/nginx.js';
import { hasPostgres, type Postgres, startPostgres } from '../../support/postgres.js';
import { eventually, makeFolder, startServer } from '../../support/server.js';
import { fetchTile } from '../../support/tiles.js';

const example = (name: string) => readFileSync(`docs/deploy/${name}`, 'utf8');

describe.skipIf(!hasPostgres() || !nginx)('two replicas behind nginx', () => {
  let db: Postgres;
  let one: LiveServer, two: LiveServer;
  let proxy: ChildProcess;
  let front: string;

  /** Runs a replica as the compose file does, with only the addresses changed. */
  function startReplica() {
    const address = `${db.host}:${db.port}/postgres`;
    const compose = parse(example('compose.yaml').replaceAll('database/gis', address));
    const { command, environment } = compose.services.one;
    expect(Object.keys(environment)).toContain('PGPASSWORD');
    const { TILEWRIGHT_STATE } = environment;
    return startLiveServer(command.slice(1), {
      env: { TILEWRIGHT_STATE, TILEWRIGHT_PUBLIC_URL: front, PGPASSWORD: db.password },
    });
  }

  const idsOn = async ({ url }: { url: string }, layer: string) =>
    (await fetchTile(`${url}/${layer}/0/0/0`)).features.map(({ id }) => id);

  /** Writes new features from several clients until `stop`, and notes which were acknowledged. */
  function keepWriting(url: string) {
    const acknowledged: number[] = [];
    let [next, isStopped] = [0, false];
    const clients = Array.from({ length: 6 }, async () => {
      while (!isStopped) {
        const id = next++;
        const answer = await sendWrite(url, 'POST', point(id, [id % 90, 10])).catch(
          () => undefined,
        );
        if (answer && answer.status < 300) acknowledged.push(id);
      }
    });
    return {
      acknowledged,
      async untilMore(count: number) {
        const goal = acknowledged.length + count;
        await eventually(() => expect(acknowledged.length).toBeGreaterThan(goal));
      },
      stop: () => ((isStopped = true), Promise.all(clients)),
    };
  }

  beforeAll(async () => {
    db = await startPostgres({ settings: { synchronous_commit: 'off' } });
    await db.query(`CREATE TABLE spots AS
      SELECT n, ST_SetSRID(ST_Point(n, n / 2), 4326) AS geom FROM generate_series(1, 99) AS n`);
    const port = await freePort();
    front = `http://127.0.0.1:${port}`;
    [one, two] = await Promise.all([startReplica(), startReplica()]);
    const site = example('nginx.conf')
      .replace('one:3000', new URL(one.url).host)
      .replace('two:3000', new URL(two.url).host)
      .replace('listen 8080', `listen 127.0.0.1:${port}`);
    proxy = runNginx(site, makeFolder());
    await eventually(async () => expect((await fetch(`${front}/_/ready`)).status).toBe(200));
  });
  afterAll(async () => {
    proxy?.kill();
    await db.close();
  });

  test('a layer that is made, changed and removed through one shows so through the other', async () => {
    await one.put('/bikes', collection([point(1, [1, 1]), point(2, [2, 2])]));
    await eventually(async () => expect(await idsOn(two, 'bikes')).toEqual([1, 2]));
    await two.delete('/bikes/features/1');
    await eventually(async () => expect(await idsOn(one, 'bikes')).toEqual([2]));
    expect(Object.keys((await two.json('/catalog')).tiles)).toEqual(['bikes', 'spots']);
    await one.delete('/bikes');
    await eventually(async () => expect((await two.get('/bikes')).status).toBe(404));
  });

  test('a replica takes a write to a layer that another made a moment ago', async () => {
    for (const layer of ['/a', '/b', '/c']) {
      await one.put(layer, collection([]));
      expect((await two.post(`${layer}/features`, point(1, [1, 1]))).body).toMatchObject({
        created: 1,
      });
    }
  });

  test('ETags agree, so a tile from one is revalidated by the other', async () => {
    await sendWrite(`${front}/boats`, 'PUT', collection([]));
    for (let n = 0; n < 30; n++) {
      await sendWrite(`${front}/boats/features`, 'POST', point(`boat ${n % 11}`, [n, n], { n }));
    }
    for (const path of ['/boats/0/0/0', '/spots/0/0/0']) {
      await eventually(async () => {
        const { headers, features } = await fetchTile(one.url + path);
        expect(features.length).toBeGreaterThan(10);
        const init = { headers: { 'If-None-Match': headers.get('etag')! } };
        expect((await two.get(path, init)).status).toBe(304);
      });
    }
    expect((await (await fetch(`${front}/boats`)).json()).tiles[0]).toContain(`${front}/boats/`);
  });

  test('a crash of the database under load loses no acknowledged write', async () => {
    await one.put('/trams', collection([]));
    const writing = keepWriting(`${front}/trams/features`);
    await writing.untilMore(30);
    await db.restart('immediate');
    await writing.untilMore(30);
    await writing.stop();
    for (const replica of [one, two]) {
      await eventually(async () =>
        expect(await idsOn(replica, 'trams')).toEqual(expect.arrayContaining(writing.acknowledged)),
      );
    }
  });

  test('killing one under load loses no acknowledged write, and fails no read', async () => {
    await one.put('/vans', collection([]));
    const writing = keepWriting(`${front}/vans/features`);
    await writing.untilMore(50);
    await one.stop('SIGKILL');
    for (let n = 0; n < 4; n++) expect(await idsOn({ url: front }, 'spots')).toHaveLength(99);
    await writing.untilMore(50);
    await writing.stop();
    for (const replica of [two, await startReplica()]) {
      await eventually(async () =>
        expect(await idsOn(replica, 'vans')).toEqual(expect.arrayContaining(writing.acknowledged)),
      );
    }
  });

  test('the Kubernetes pod starts with the variables that its Service injects', async () => {
    const [deployment] = parseAllDocuments(example('kubernetes.yaml')).map((it) => it.toJS());
    const [{ env, ports, readinessProbe, livenessProbe }] =
      deployment.spec.template.spec.containers;
    const secret = { 'database-url': db.url, 'write-token': 'a-token' };
    const own = env.map(({ name, value, valueFrom }) => [
      name,
      value ?? secret[valueFrom.secretKeyRef.key],
    ]);
    const injected = {
      TILEWRIGHT_PORT: 'tcp://127.0.0.1:80',
      TILEWRIGHT_PORT_80_TCP: 'tcp://127.0.0.1:80',
      TILEWRIGHT_SERVICE_HOST: '127.0.0.1',
      TILEWRIGHT_SERVICE_PORT: '80',
    };
    const variables = { ...Object.fromEntries(own), ...injected };
    expect((await loadConfig({}, variables)).port).toBe(ports[0].containerPort);
    const pod = await startServer([], { env: variables });
    for (const { httpGet } of [readinessProbe, livenessProbe]) {
      expect((await pod.get(httpGet.path)).status).toBe(200);
    }
    expect(await idsOn(pod, 'spots')).toHaveLength(99);
  });
});
