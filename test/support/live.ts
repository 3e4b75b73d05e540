/** A server that takes writes, and the client for it. */
import { startServer, type ProgramOptions } from './server.js';

export { collection } from './geojson.js';

export const WRITE_TOKEN = 'write-secret';

export function point(id: unknown, coordinates: number[], properties: object = {}) {
  return { type: 'Feature', id, properties, geometry: { type: 'Point', coordinates } };
}

/** Sends text and bytes as they are, and anything else as JSON. */
export async function sendWrite(url: string, method: string, body?: unknown, headers: object = {}) {
  const isRaw = typeof body === 'string' || body instanceof Uint8Array;
  const response = await fetch(url, {
    method,
    body: isRaw ? body : JSON.stringify(body),
    headers: { Authorization: `Bearer ${WRITE_TOKEN}`, ...headers },
  });
  return {
    status: response.status,
    etag: response.headers.get('etag'),
    body: await response.json(),
  };
}

export async function startLiveServer(args: string[] = [], options: ProgramOptions = {}) {
  const env = { TILEWRIGHT_WRITE_TOKEN: WRITE_TOKEN, ...options.env };
  const server = await startServer(args, { ...options, env });
  const send = (method: string) => (path: string, body?: unknown, headers?: object) =>
    sendWrite(server.url + path, method, body, headers);
  return { ...server, put: send('PUT'), post: send('POST'), delete: send('DELETE') };
}

export type LiveServer = Awaited<ReturnType<typeof startLiveServer>>;

/** Gathers the messages of `/_/events` as they come. */
export async function listenTo(url: string, headers: Record<string, string> = {}) {
  const leave = new AbortController();
  const response = await fetch(url, { headers, signal: leave.signal });
  const stream = {
    response,
    events: [] as { source: string; version: number; boxes?: number[][]; removed?: true }[],
    text: '',
    lastId: '',
    ended: false,
    close: () => leave.abort(),
  };
  void (async () => {
    let unread = '';
    for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
      stream.text += text;
      const lines = (unread + text).split('\n');
      unread = lines.pop()!;
      for (const line of lines) {
        if (line.startsWith('id: ')) stream.lastId = line.slice(4);
        if (line.startsWith('data: ')) stream.events.push(JSON.parse(line.slice(6)));
      }
    }
    stream.ended = true;
  })().catch(() => {});
  return stream;
}
