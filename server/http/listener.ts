import { once } from 'node:events';
import { createServer, IncomingMessage, ServerResponse, type Server } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import express, { type Express, type Request, type Response } from 'express';
import { messageOf, UserError } from '../../workers/common/errors.js';
import type { Context } from '../context.js';
import { standaloneAccess } from './access.js';
import { Connections } from './connections.js';
import { isLoopback } from './hosts.js';
import { addRoutes } from './router.js';

const TIMEOUTS = {
  // Longer than a load balancer's, which would otherwise send on a connection as we close it.
  keepAliveTimeout: 75_000,
  headersTimeout: 60_000,
  requestTimeout: 300_000,
};
const MAX_CONNECTIONS = 20_000;
/** A burst of new connections past this waits a second or more for the client to try again. */
const BACKLOG = 4096;
/** Kubernetes kills a pod 30 s after telling it to stop. */
const DRAIN_LIMIT_MS = 25_000;

export interface Listener {
  server: Server;
  /** Where a client on this machine reaches the server. */
  url: string;
  isOnLoopback: boolean;
  /** Finishes the requests in flight first. */
  close(): Promise<void>;
}

export async function listen(context: Context, port: number, host: string): Promise<Listener> {
  const app = express().disable('x-powered-by').disable('etag').enable('case sensitive routing');
  const server = serverFor(app);
  server.maxConnections = MAX_CONNECTIONS;
  server.listen({ port, host, backlog: BACKLOG });
  await once(server, 'listening').catch((error: NodeJS.ErrnoException) => {
    throw new UserError(`cannot listen on ${host}:${port}: ${causeOf(error)}`);
  });
  server.on('error', (err) => context.log.error({ err }, 'Could not accept a connection'));

  const bound = server.address() as AddressInfo;
  const address = bound.address.replace(/^::ffff:/, '');
  const boundHost = isIPv6(address) ? `[${address}]` : address;
  const isOnLoopback = isLoopback(boundHost);
  addRoutes(app.router, context, standaloneAccess(context, isOnLoopback));
  const connections = new Connections(server);
  const urlHost = address === '0.0.0.0' || address === '::' ? '127.0.0.1' : boundHost;
  return {
    server,
    url: `http://${urlHost}:${bound.port}`,
    isOnLoopback,
    close: () => connections.drain(DRAIN_LIMIT_MS),
  };
}

/**
 * Express sets the prototype of every request and response, which makes V8 drop its optimised code
 * for them. These classes give them the right prototypes from birth, so that nothing changes.
 */
function serverFor(app: Express): Server {
  class AppRequest extends IncomingMessage {}
  class AppResponse<Incoming extends IncomingMessage> extends ServerResponse<Incoming> {}
  app.request = Object.setPrototypeOf(AppRequest.prototype, app.request) as Request;
  app.response = Object.setPrototypeOf(AppResponse.prototype, app.response) as Response;
  return createServer(
    { IncomingMessage: AppRequest, ServerResponse: AppResponse, ...TIMEOUTS },
    app,
  );
}

function causeOf(error: NodeJS.ErrnoException): string {
  switch (error.code) {
    case 'EADDRINUSE':
      return 'the port is in use; choose another with --port';
    case 'EACCES':
      return 'this user may not use the port; choose one above 1023 with --port';
    case 'EADDRNOTAVAIL':
    case 'ENOTFOUND':
    case 'EAI_AGAIN':
      return 'that is not an address of this machine; check --host';
    default:
      return messageOf(error);
  }
}
