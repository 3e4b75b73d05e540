import type { Server } from 'node:http';
import type { Router } from 'express';
import type { Logger } from 'pino';
import { loadConfig } from './config/load.js';
import type { Options } from './config/schema.js';
import { Engine } from './engine.js';
import { mountedAccess } from './http/access.js';
import { listen, type Listener } from './http/listener.js';
import { createRouter } from './http/router.js';
import { createLog } from './log.js';

export { UserError } from '../workers/common/errors.js';

export interface TileServerOptions extends Options {
  /** A pino logger to write to, in place of standard output. */
  logger?: Logger;
}

export interface TileServer {
  /** Mount it in an Express app, at any path. */
  router: Router;
  /** Serves on a port of its own; by default that of the options. */
  listen(port?: number, host?: string): Promise<{ url: string; server: Server }>;
  /** Finishes the requests in flight on its own ports, and stops every thread and watcher. */
  close(): Promise<void>;
}

/** Resolves once the inputs are loaded. Rejects with a `UserError` if one cannot be served. */
export async function createTileServer({
  logger,
  ...options
}: TileServerOptions = {}): Promise<TileServer> {
  const config = await loadConfig(options);
  const engine = new Engine(config, logger ?? (await createLog(config)));
  try {
    await engine.ready;
  } catch (error) {
    await engine.close();
    throw error;
  }

  const { context } = engine;
  const listeners: Listener[] = [];
  let closed: Promise<void> | undefined;
  const close = async (): Promise<void> => {
    engine.beginShutdown();
    await Promise.all(listeners.map((listener) => listener.close()));
    await engine.close();
  };
  return {
    router: createRouter(context, mountedAccess(context)),
    async listen(port = config.port, host = config.host) {
      const listener = await listen(context, port, host);
      listeners.push(listener);
      return { url: listener.url, server: listener.server };
    },
    close: () => (closed ??= close()),
  };
}
