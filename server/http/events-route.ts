import type { Request, Response, Router } from 'express';
import { UserError } from '../../workers/common/errors.js';
import type { Bounds } from '../../workers/common/mercator.js';
import type { Context } from '../context.js';
import type { ChangeEvent } from '../events/event.js';
import { EventHub, type Message } from '../events/hub.js';
import { OverloadError } from '../pools/index.js';
import { parseBbox } from './feature-query.js';
import { queryOf } from './request.js';
import { parameterOf } from './selection.js';

/** Well within the minute after which proxies and load balancers close a quiet connection. */
const HEARTBEAT_MS = 15_000;
const RECONNECT_MS = 1000;
const MAX_CLIENTS = 10_000;
/** A client with this much unsent, beyond what the network holds, is dropped. It can resume. */
const MAX_UNSENT_BYTES = 2 ** 16;

export function eventsRoute(router: Router, { catalog, closing }: Context): void {
  const hub = new EventHub(catalog);

  router.get('/_/events', (req, res) => {
    const query = queryOf(req);
    const isWanted = interestOf(query);
    const lastId = req.get('Last-Event-ID') || parameterOf(query, 'last_event_id');
    if (closing.aborted) throw new UserError('the server is shutting down', 'unavailable');
    if (hub.subscribers.size >= MAX_CLIENTS) throw new OverloadError();
    if (!beginStream(req, res)) return;

    const textOf = (messages: readonly Message[]): string =>
      messages.reduce(
        (text, message) => (isWanted(message.event) ? text + message.text : text),
        '',
      );
    const send = (text: string): void => {
      if (res.writableLength > MAX_UNSENT_BYTES) res.destroy();
      else if (text) res.write(text);
    };
    const subscriber = (messages: readonly Message[]): void => send(textOf(messages));
    // The id lets a client resume that has had no message for a long time, or none at all.
    const heartbeat = (): string => `: heartbeat\nid: ${hub.lastId}\n\n`;
    const timer = setInterval(() => send(heartbeat()), HEARTBEAT_MS).unref();
    const stop = (): void => {
      clearInterval(timer);
      hub.subscribers.delete(subscriber);
      closing.removeEventListener('abort', end);
    };
    const end = (): void => {
      stop();
      // A client that does not read must not hold up the shutdown.
      if (res.writableLength > 0) res.destroy();
      else res.end();
    };

    send(`retry: ${RECONNECT_MS}\n\n${lastId ? textOf(hub.since(lastId)) : ''}${heartbeat()}`);
    hub.subscribers.add(subscriber);
    closing.addEventListener('abort', end);
    res.on('close', stop);
  });
}

/** Returns false if there is nothing to stream to. */
function beginStream(req: Request, res: Response): boolean {
  res.writeHead(200, {
    'Content-Type': 'text/event-stream',
    // `no-transform` keeps compression, which would hold messages back, out of the way.
    'Cache-Control': 'no-store, no-transform',
    'X-Accel-Buffering': 'no',
  });
  if (req.method === 'HEAD' || req.socket.destroyed) res.end();
  return !res.writableEnded;
}

function interestOf(query: URLSearchParams): (event: ChangeEvent) => boolean {
  const names = parameterOf(query, 'sources');
  const bbox = parameterOf(query, 'bbox');
  const sources = names === undefined ? undefined : new Set(names.split(','));
  const area = bbox === undefined ? undefined : parseBbox(bbox);
  return ({ source, boxes }) =>
    (!sources || sources.has(source)) && (!area || !boxes || boxes.some((box) => meet(area, box)));
}

/** Only the area may span 180°. */
function meet([west, south, east, north]: Bounds, box: Bounds): boolean {
  if (box[1] > north || box[3] < south) return false;
  return west <= east ? box[2] >= west && box[0] <= east : box[2] >= west || box[0] <= east;
}
