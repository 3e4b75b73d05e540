/** Listens to `/_/events`. A browser gives a host only six connections, so listeners share one. */
import type { ChangeEvent } from '../events/event.js';

// This folder is compiled beside the server, whose code must not see the DOM's types.
interface Connection {
  readyState: number;
  onopen: () => void;
  onerror: () => void;
  onmessage: (message: { data: string; lastEventId: string }) => void;
  close(): void;
}
declare const EventSource: { new (url: string): Connection; CLOSED: number };
declare const document: EventTarget & { hidden: boolean };

export interface Listener {
  sources: string[];
  onChange(event: ChangeEvent): void;
  /** Changes may have been missed: a moment's worth at the start, or any number later. */
  onGap(atStart: boolean): void;
}

const MAX_RETRY_MS = 30_000;
const streams = new Map<string, Stream>();

/** Returns the function that stops listening. */
export function listen(url: string, listener: Listener): () => void {
  const stream = streams.get(url) ?? new Stream(url);
  streams.set(url, stream);
  stream.add(listener);
  return () => stream.remove(listener);
}

class Stream {
  private readonly listeners = new Set<Listener>();
  private readonly newcomers = new Set<Listener>();
  private connection: Connection | undefined;
  private lastId = '';
  private failures = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly url: string) {
    document.addEventListener('visibilitychange', this.reconnect);
  }

  add(listener: Listener): void {
    this.listeners.add(listener);
    this.newcomers.add(listener);
    this.reconnectIn(0);
  }

  remove(listener: Listener): void {
    this.newcomers.delete(listener);
    if (!this.listeners.delete(listener) || this.listeners.size > 0) return;
    document.removeEventListener('visibilitychange', this.reconnect);
    streams.delete(this.url);
    this.reconnect();
  }

  private reconnectIn(ms: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(this.reconnect, ms);
  }

  /** A hidden page gives its connection back, and catches up when it is shown. */
  private readonly reconnect = (): void => {
    clearTimeout(this.timer);
    this.connection?.close();
    if (document.hidden || this.listeners.size === 0) return;

    const url = new URL(this.url);
    const sources = new Set([...this.listeners].flatMap((listener) => listener.sources));
    url.searchParams.set('sources', [...sources].join());
    if (this.lastId) url.searchParams.set('last_event_id', this.lastId);
    const connection = (this.connection = new EventSource(url.href));

    let resumes = this.lastId !== '';
    connection.onopen = () => {
      for (const listener of this.listeners) {
        if (this.newcomers.has(listener)) listener.onGap(true);
        else if (!resumes) listener.onGap(false);
      }
      this.newcomers.clear();
      this.failures = 0;
      resumes = true;
    };
    connection.onmessage = ({ data, lastEventId }) => {
      this.lastId = lastEventId;
      const event = JSON.parse(data) as ChangeEvent;
      for (const listener of this.listeners) {
        if (listener.sources.includes(event.source)) listener.onChange(event);
      }
    };
    // The browser resumes a broken stream by itself, but gives up at an answer such as 502.
    connection.onerror = () => {
      if (connection.readyState !== EventSource.CLOSED) return;
      const ms = Math.min(1000 * 2 ** this.failures++, MAX_RETRY_MS);
      this.reconnectIn(ms * (0.5 + Math.random() / 2));
    };
  };
}
