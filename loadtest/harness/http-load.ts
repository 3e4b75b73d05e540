import { Connection, HEAD_END } from './connection.js';

const ANSWER_TIMEOUT_MS = 60_000;

export interface Load {
  /** A server on 127.0.0.1. */
  url: string;
  paths: readonly string[];
  /** Go round the paths for this long. Without it each path is requested once. */
  seconds?: number;
  /** Each has one request under way at a time. 16 by default. */
  connections?: number;
  headers?: Record<string, string>;
  /** Makes the body of each request, which is then a POST. */
  body?: () => string;
}

export interface LoadResult {
  perSecond: number;
  /** Of each request, in the order of the answers. */
  latenciesMs: number[];
  /** How many answers had each status. */
  statuses: Record<number, number>;
  bodyBytes: number;
  /** The share of one core that this generator took; near 1, it was the limit and not the server. */
  generatorCpu: number;
}

/** Stands in for wrk, which cannot send a list exactly once. */
export async function sendLoad(load: Load): Promise<LoadResult> {
  const { paths, seconds, connections = 16, headers, body } = load;
  const url = new URL(load.url);

  const fields = Object.entries({ host: url.host, ...headers }).map(
    ([name, value]) => `${name}: ${value}`,
  );
  const requests = paths.map((path) =>
    Buffer.from(
      [`${body ? 'POST' : 'GET'} ${path} HTTP/1.1`, ...fields].join('\r\n') +
        (body ? '' : HEAD_END),
    ),
  );
  const tally: Tally = { latenciesMs: [], statuses: {}, bodyBytes: 0 };
  const cpuBefore = process.cpuUsage();
  const started = performance.now();
  let sent = 0;
  const nextHead = (): Buffer | undefined => {
    if (seconds === undefined) return requests[sent++];
    return performance.now() - started < seconds * 1000
      ? requests[sent++ % requests.length]
      : undefined;
  };
  const next = (): Buffer | undefined => {
    const head = nextHead();
    if (!head || !body) return head;
    const text = body();
    const rest = `\r\ncontent-length: ${Buffer.byteLength(text)}${HEAD_END}${text}`;
    return Buffer.concat([head, Buffer.from(rest)]);
  };
  await Promise.all(Array.from({ length: connections }, () => converse(url, next, tally)));

  const elapsed = (performance.now() - started) / 1000;
  const { user, system } = process.cpuUsage(cpuBefore);
  const perSecond = tally.latenciesMs.length / elapsed;
  return { ...tally, perSecond, generatorCpu: (user + system) / 1e6 / elapsed };
}

/** Refusals are fast, so a rate that includes them means nothing. */
export function expectSuccess(result: LoadResult): LoadResult {
  if (Object.keys(result.statuses).every((status) => status.startsWith('2'))) return result;
  throw new Error(`Some requests failed: ${JSON.stringify(result.statuses)}`);
}

type Tally = Pick<LoadResult, 'latenciesMs' | 'statuses' | 'bodyBytes'>;

/** Keeps one connection busy until `next` has no more requests. */
function converse(url: URL, next: () => Buffer | undefined, tally: Tally): Promise<void> {
  return new Promise((resolve, reject) => {
    let sentAt = 0;
    const connection = new Connection(url, {
      onAnswer(status, bodyBytes) {
        tally.latenciesMs.push(performance.now() - sentAt);
        tally.statuses[status] = (tally.statuses[status] ?? 0) + 1;
        tally.bodyBytes += bodyBytes;
        send();
      },
      onClose(error) {
        clearInterval(watchdog);
        reject(error ?? new Error('The server closed a connection'));
      },
    });
    const watchdog = setInterval(() => {
      if (performance.now() - sentAt > ANSWER_TIMEOUT_MS)
        connection.close(new Error('No answer came'));
    }, ANSWER_TIMEOUT_MS);

    function send(): void {
      const request = next();
      sentAt = performance.now();
      if (request) return connection.send(request);
      resolve();
      connection.close();
    }
    send();
  });
}
