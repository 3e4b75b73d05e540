import type { Server, ServerResponse } from 'node:http';
import { Server as NetServer, type Socket } from 'node:net';

/** How many requests a client may send ahead of its answers. Each holds memory while it waits. */
const MAX_PIPELINED = 256;

interface Connection {
  /** The newest answer. Answers on one connection end in order. */
  response?: ServerResponse;
  pipelined: number;
  /** How much had left when the last check found more waiting to leave. */
  stalledAt?: number;
}

/** Drops the clients that would hold memory for ever, and lets the others finish at shutdown. */
export class Connections {
  private readonly open = new Map<Socket, Connection>();
  private readonly checks: NodeJS.Timeout;
  private draining = false;

  /** A client that takes no answer off our hands between two checks is dropped. */
  constructor(
    private readonly server: Server,
    checkEveryMs = 60_000,
  ) {
    server.on('connection', (socket) => {
      this.open.set(socket, { pipelined: 0 });
      socket.on('close', () => this.open.delete(socket));
    });
    server.prependListener('request', (req, res) => this.track(req.socket, res));
    this.checks = setInterval(() => this.dropStalled(), checkEveryMs).unref();
  }

  /** Finishes the requests in flight, cutting off those that outlast `limitMs`, and stops. */
  async drain(limitMs: number): Promise<void> {
    this.draining = true;
    const limit = setTimeout(() => this.open.forEach((_, socket) => socket.destroy()), limitMs);
    // We listen on meanwhile, so that a probe is told that we are not ready.
    await Promise.all([...this.open.keys()].map((socket) => this.answered(socket)));
    // The HTTP server's own `close` would cut off answers that are written but not yet sent.
    const closed = new Promise((resolve) => NetServer.prototype.close.call(this.server, resolve));
    for (const socket of this.open.keys()) void this.answered(socket).then(() => socket.destroy());
    await closed;
    this.server.close();
    clearTimeout(limit);
    clearInterval(this.checks);
  }

  private track(socket: Socket, response: ServerResponse): void {
    const connection = this.open.get(socket);
    if (!connection) return;
    connection.response = response;
    if (this.draining) response.shouldKeepAlive = false;
    // An answer has no socket while earlier ones are still unsent.
    if (response.socket) return;
    if (++connection.pipelined > MAX_PIPELINED) socket.destroy();
    response.once('socket', () => connection.pipelined--);
  }

  private dropStalled(): void {
    for (const [socket, connection] of this.open) {
      const sent = socket.bytesWritten - socket.writableLength;
      if (socket.writableLength === 0) connection.stalledAt = undefined;
      else if (connection.stalledAt === sent) socket.destroy();
      else connection.stalledAt = sent;
    }
  }

  private answered(socket: Socket): Promise<void> {
    const response = this.open.get(socket)?.response;
    if (!response || response.closed) return Promise.resolve();
    return new Promise((resolve) => {
      response.once('close', resolve);
      socket.once('close', () => resolve());
    });
  }
}
