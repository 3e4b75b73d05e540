import type pg from 'pg';
import { connect, disconnect, type Target } from '../../workers/common/postgres/connect.js';
import { pause } from '../pause.js';
import { quoteName } from './sql.js';

const RETRY_MS = 500;
/** How often a quiet connection must prove that it is alive, and how long it has to answer. */
const PING_MS = 5000;

export interface ListenerEvents {
  onNotify(payload: string): void;
  /** Notifications sent before this call may have been missed. */
  onListening(): void;
}

/** Keeps a connection of its own listening on a channel, for as long as `signal` allows. */
export class Listener {
  isListening = false;
  private client: pg.Client | undefined;

  constructor(
    private readonly target: Target,
    private readonly channel: string,
    private readonly events: ListenerEvents,
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener('abort', () => this.client && disconnect(this.client));
    void this.run();
  }

  private async run(): Promise<void> {
    while (!this.signal.aborted) {
      // Whoever listens also queries, and reports an outage there.
      await this.listen().catch(() => undefined);
      await pause(RETRY_MS);
    }
  }

  private async listen(): Promise<void> {
    const client = (this.client = await connect(this.target));
    const ended = new Promise((resolve) => client.once('end', resolve));
    let isAlive = true;
    const ping = setInterval(() => {
      if (!isAlive) return disconnect(client);
      isAlive = false;
      client.query('SELECT').then(
        () => (isAlive = true),
        () => undefined,
      );
    }, PING_MS);
    try {
      if (this.signal.aborted) return;
      client.on('notification', ({ payload = '' }) => this.events.onNotify(payload));
      await client.query(`LISTEN ${quoteName(this.channel)}`);
      this.isListening = true;
      this.events.onListening();
      await ended;
    } finally {
      this.isListening = false;
      clearInterval(ping);
      disconnect(client);
    }
  }
}
