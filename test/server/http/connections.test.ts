import { once } from 'node:events';
import { createServer, type RequestListener, type ServerResponse } from 'node:http';
import { connect, type AddressInfo, type Socket } from 'node:net';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Connections } from '../../../server/http/connections.js';

const REQUEST = 'GET / HTTP/1.1\r\nHost: localhost\r\n\r\n';
/** More than the kernel's buffers take. */
const LARGE = Buffer.alloc(64e6);

async function serve(handler: RequestListener, checkEveryMs?: number, maxUnsentBytes?: number) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  const connections = new Connections(server, checkEveryMs, maxUnsentBytes);
  await once(server, 'listening');
  onTestFinished(() => connections.drain(0));
  const { port } = server.address() as AddressInfo;
  const open = async () => {
    const client = connect(port, '127.0.0.1').on('error', () => {});
    onTestFinished(() => void client.destroy());
    const [accepted] = (await once(server, 'connection')) as [Socket];
    return { client, accepted, closed: new Promise((resolve) => accepted.on('close', resolve)) };
  };
  return { server, connections, open, url: `http://127.0.0.1:${port}` };
}

describe('a connection', () => {
  it('is dropped if its client does not read, and kept if the wait is ours', async () => {
    const answers: ServerResponse[] = [];
    const { open } = await serve((_, res) => answers.push(res), 20);
    const [patient, deaf] = [await open(), await open()];
    patient.client.write(REQUEST);
    await vi.waitUntil(() => answers.length === 1, 30_000);
    deaf.client.write(REQUEST);
    await vi.waitUntil(() => answers.length === 2, 30_000);
    answers[1].end(LARGE);
    await deaf.closed;
    expect(patient.accepted.destroyed).toBe(false);
  });

  it('is dropped once unread answers outgrow their budget, pipelined ones included', async () => {
    const { open } = await serve((_, res) => res.end(LARGE), 600_000, LARGE.length * 2.5);
    const [idle, greedy] = [await open(), await open()];
    greedy.client.write(REQUEST.repeat(3));
    await greedy.closed;
    expect(idle.accepted.destroyed).toBe(false);
  });

  it('is dropped if it piles up requests that wait', async () => {
    const { open } = await serve(() => {});
    const { client, accepted, closed } = await open();
    client.write(REQUEST.repeat(1000));
    await closed;
    expect(accepted.destroyed).toBe(true);
  });

  it('may pipeline a few requests at a time for ever', async () => {
    let answered = 0;
    const { open } = await serve((_, res) => res.end(() => answered++));
    const { client, accepted } = await open();
    client.resume();
    for (let round = 1; round <= 10; round++) {
      client.write(REQUEST.repeat(100));
      await vi.waitUntil(() => answered === round * 100, { timeout: 30_000, interval: 2 });
    }
    expect(accepted.destroyed).toBe(false);
  });
});

describe('draining', () => {
  it('sends a slow reader its whole answer, and does not wait for an idle client', async () => {
    const { connections, open, url } = await serve((_, res) => res.end(LARGE));
    const idle = await open();
    const answer = await fetch(url);
    const drained = connections.drain(600_000);
    expect((await answer.arrayBuffer()).byteLength).toBe(LARGE.length);
    await Promise.all([drained, idle.closed]);
  });

  it('cuts off what outlasts its limit', async () => {
    const { server, connections, url } = await serve(() => {});
    const refused = expect(fetch(url)).rejects.toThrow();
    await once(server, 'request');
    await connections.drain(10);
    await refused;
  });
});
