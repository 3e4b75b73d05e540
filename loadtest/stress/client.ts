import { Agent, get } from 'node:http';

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
  private readonly agent = new Agent({ keepAlive: true, maxFreeSockets: Infinity });

  /** `startedAt` is a `Date.now()`, so that several processes can share it. */
  constructor(
    private readonly url: string,
    private readonly startedAt: number,
  ) {}

  get seconds(): number {
    return (Date.now() - this.startedAt) / 1000;
  }

  get(path: string, giveUpAfterMs = TIMEOUT_MS): Promise<void> {
    const sentAt = performance.now();
    return new Promise((resolve) => {
      let status = 0;
      const options = { agent: this.agent, headers: { 'accept-encoding': 'br' } };
      const request = get(this.url + path, options, (response) => {
        response.on('end', () => (status = response.statusCode!)).resume();
      });
      const timer = setTimeout(() => request.destroy(), giveUpAfterMs);
      request.on('error', () => (status = 0));
      request.on('close', () => {
        clearTimeout(timer);
        this.answers.push({ at: this.seconds, ms: performance.now() - sentAt, status });
        resolve();
      });
    });
  }

  close(): void {
    this.agent.destroy();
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
