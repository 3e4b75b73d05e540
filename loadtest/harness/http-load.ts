import { connect } from 'node:net';

const ANSWER_TIMEOUT_MS = 60_000;
const HEAD_END = '\r\n\r\n';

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

/**
 * Sends requests over raw sockets. Node's HTTP clients cost more than the answers measured
 * here, and wrk cannot send a list exactly once.
 */
export async function sendLoad(load: Load): Promise<LoadResult> {
  const { paths, seconds, connections = 16, headers, body } = load;
  const { hostname, host, port } = new URL(load.url);
  if (hostname !== '127.0.0.1') throw new Error(`Load goes only to 127.0.0.1, not ${hostname}`);

  const fields = Object.entries({ host, ...headers }).map(([name, value]) => `${name}: ${value}`);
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
  await Promise.all(Array.from({ length: connections }, () => converse(Number(port), next, tally)));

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
function converse(port: number, next: () => Buffer | undefined, tally: Tally): Promise<void> {
  const buffer = Buffer.allocUnsafe(256 * 1024);
  let head = '';
  let bodyLeft = -1; // while the head is incomplete
  let sentAt = 0;

  return new Promise((resolve, reject) => {
    const onread = { buffer, callback: receive };
    const socket = connect({ host: '127.0.0.1', port, noDelay: true, onread }, send);
    const watchdog = setInterval(() => {
      if (performance.now() - sentAt > ANSWER_TIMEOUT_MS)
        socket.destroy(new Error('No answer came'));
    }, ANSWER_TIMEOUT_MS);
    socket.on('error', reject).on('close', () => {
      clearInterval(watchdog);
      reject(new Error('The server closed a connection'));
    });

    function send(): void {
      const request = next();
      sentAt = performance.now();
      if (request) return void socket.write(request);
      resolve();
      socket.destroy();
    }

    function receive(length: number): boolean {
      if (bodyLeft < 0) readHead(length);
      else bodyLeft -= length;
      if (bodyLeft === 0) {
        tally.latenciesMs.push(performance.now() - sentAt);
        head = '';
        bodyLeft = -1;
        send();
      }
      return true;
    }

    function readHead(length: number): void {
      const received = head.length + length;
      let end = -1;
      // In pieces, so that the body is not turned into text.
      for (let at = 0; at < length && end < 0; at += 1024) {
        head += buffer.toString('latin1', at, Math.min(at + 1024, length));
        end = head.indexOf(HEAD_END);
      }
      if (end < 0) return;
      const status = Number(head.slice(9, 12));
      const size =
        status === 204 || status === 304 ? '0' : /\ncontent-length: *(\d+)/i.exec(head)?.[1];
      if (!size)
        return void socket.destroy(new Error(`No Content-Length in\n${head.slice(0, end)}`));
      tally.statuses[status] = (tally.statuses[status] ?? 0) + 1;
      tally.bodyBytes += Number(size);
      bodyLeft = end + HEAD_END.length + Number(size) - received;
    }
  });
}
