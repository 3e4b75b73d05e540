import { Connection, HEAD_END } from '../harness/connection.js';

/** Longer than the server lets a request wait. */
const TIMEOUT_MS = 35_000;

export interface Answer {
  /** When it ended, in seconds from the start of the run. */
  at: number;
  ms: number;
  /** 0 if no whole answer came. */
  status: number;
}

export const isGood = ({ status }: Answer): boolean => status === 200 || status === 204;

/** Sends each request at once, on a new connection if none is free, and notes its answer. */
export class Client {
  readonly answers: Answer[] = [];
  private readonly url: URL;
  /** For each open connection, what ends its request, if it has one. */
  private readonly open = new Map<Connection, ((status: number) => void) | undefined>();
  private readonly idle: Connection[] = [];

  /** `startedAt` is a `Date.now()`, so that several processes can share it. */
  constructor(
    url: string,
    private readonly startedAt: number,
  ) {
    this.url = new URL(url);
  }

  get seconds(): number {
    return (Date.now() - this.startedAt) / 1000;
  }

  get(path: string, giveUpAfterMs = TIMEOUT_MS): Promise<void> {
    const sentAt = performance.now();
    return new Promise((resolve) => {
      const connection = this.freeConnection();
      const timer = setTimeout(() => connection.close(), giveUpAfterMs);
      this.open.set(connection, (status) => {
        clearTimeout(timer);
        this.answers.push({ at: this.seconds, ms: performance.now() - sentAt, status });
        resolve();
      });
      connection.send(
        `GET ${path} HTTP/1.1\r\nhost: ${this.url.host}\r\naccept-encoding: br${HEAD_END}`,
      );
    });
  }

  close(): void {
    for (const connection of this.open.keys()) connection.close();
  }

  private freeConnection(): Connection {
    const { open, idle } = this;
    for (let last; (last = idle.pop());) if (open.has(last)) return last;
    const connection: Connection = new Connection(this.url, {
      onAnswer(status) {
        open.get(connection)?.(status);
        open.set(connection, undefined);
        idle.push(connection);
      },
      onClose() {
        open.get(connection)?.(0);
        open.delete(connection);
      },
    });
    return connection;
  }
}

/** Calls `send` at a steady rate, whether or not earlier calls have ended, then waits for all. */
export async function atRate(
  perSecond: number,
  seconds: number,
  send: () => Promise<void>,
): Promise<void> {
  const pending = new Set<Promise<unknown>>();
  const started = performance.now();
  for (let sent = 0; sent < perSecond * seconds; sent++) {
    const earlyMs = started + (sent / perSecond) * 1000 - performance.now();
    if (earlyMs > 0) await new Promise((resolve) => setTimeout(resolve, earlyMs));
    const call: Promise<unknown> = send().then(() => pending.delete(call));
    pending.add(call);
  }
  await Promise.all(pending);
}
