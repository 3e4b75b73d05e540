import type { Server, ServerResponse } from 'node:http';
import { Server as NetServer, type Socket } from 'node:net';

/** How many requests a client may send ahead of its answers. Each holds memory while it waits. */
const MAX_PIPELINED = 256;
/** What answers that clients have yet to read may hold in all. */
const MAX_UNSENT_BYTES = 256e6;
const WEIGH_EVERY_MS = 500;

interface Connection {
  /** The newest answer. Answers on one connection end in order. */
  response?: ServerResponse;
  /** The answers that wait for earlier ones. */
  pipelined?: Set<ServerResponse>;
  /** When it was first found with something to send, if it has had ever since. */
  behindSince?: number;
  /** How much had left when the last check found more waiting to leave. */
  stalledAt?: number;
}

/** Drops the clients that would hold memory for ever, and lets the others finish at shutdown. */
export class Connections {
  private readonly open = new Map<Socket, Connection>();
  private readonly checks: NodeJS.Timeout;
  private readonly weighings: NodeJS.Timeout;
  private draining = false;

  /** A client that takes no answer off our hands between two checks is dropped. */
  constructor(
    private readonly server: Server,
    checkEveryMs = 60_000,
    private readonly maxUnsentBytes = MAX_UNSENT_BYTES,
  ) {
    server.on('connection', (socket) => {
      this.open.set(socket, {});
      socket.on('close', () => this.open.delete(socket));
    });
    server.prependListener('request', (req, res) => this.track(req.socket, res));
    this.checks = setInterval(() => this.dropStalled(), checkEveryMs).unref();
    this.weighings = setInterval(() => this.dropSlowest(), WEIGH_EVERY_MS).unref();
  }

  /** Finishes the requests in flight, cutting off those that outlast `limitMs`, and stops. */
  async drain(limitMs: number): Promise<void> {
    this.draining = true;
    // Tell each client now, or it may send again on a connection that we are about to close.
    for (const { response } of this.open.values()) if (response) response.shouldKeepAlive = false;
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
    clearInterval(this.weighings);
  }

  private track(socket: Socket, response: ServerResponse): void {
    const connection = this.open.get(socket);
    if (!connection) return;
    connection.response = response;
    if (this.draining) response.shouldKeepAlive = false;
    // An answer has no socket while earlier ones are still unsent.
    if (response.socket) return;
    const pipelined = (connection.pipelined ??= new Set()).add(response);
    if (pipelined.size > MAX_PIPELINED) socket.destroy();
    response.once('socket', () => pipelined.delete(response));
  }

  /** Keeps unsent answers within their budget, at the cost of those who are longest behind. */
  private dropSlowest(): void {
    const now = performance.now();
    const behind: { socket: Socket; since: number; bytes: number }[] = [];
    let excess = -this.maxUnsentBytes;
    for (const [socket, connection] of this.open) {
      let bytes = socket.writableLength;
      connection.pipelined?.forEach((response) => (bytes += response.writableLength));
      excess += bytes;
      if (bytes === 0) connection.behindSince = undefined;
      else behind.push({ socket, since: (connection.behindSince ??= now), bytes });
    }
    if (excess <= 0) return;
    for (const { socket, since, bytes } of behind.sort((a, b) => a.since - b.since)) {
      if (excess <= 0 || since === now) return;
      socket.destroy();
      excess -= bytes;
    }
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
