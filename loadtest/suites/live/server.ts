import { mkdir, mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { Agent, type IncomingHttpHeaders, type OutgoingHttpHeaders, request } from 'node:http';
import { join } from 'node:path';
import type { Feature } from 'geojson';
import { BUILT_DATA } from '../../data-sets/files.js';
import { type RunningServer, startServer, withServer } from '../../harness/server.js';
import { sum } from '../../harness/statistics.js';
import { type Fleet, LAYER } from './fleet.js';

const TOKEN = 'benchmark';
export const WRITE_HEADERS = { authorization: `Bearer ${TOKEN}` };
export const FEATURES_PATH = `/${LAYER}/features`;
const FILL_BATCH = 20_000;

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export function bodyOf(features: Feature[]): string {
  return JSON.stringify(
    features.length === 1 ? features[0] : { type: 'FeatureCollection', features },
  );
}

export class LiveServer {
  private readonly agent = new Agent({ keepAlive: true, maxFreeSockets: Infinity });

  constructor(
    readonly process: RunningServer,
    readonly fleet: Fleet,
    private readonly folder: string,
  ) {}

  /** Rejects if the request fails. */
  send(method: string, path: string, headers: OutgoingHttpHeaders, body?: string): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const options = { method, headers, agent: this.agent, timeout: 60_000 };
      const sent = request(this.process.url + path, options, (response) => {
        const chunks: Buffer[] = [];
        response.on('data', (chunk: Buffer) => chunks.push(chunk)).on('error', reject);
        response.on('end', () => {
          const reply = {
            status: response.statusCode!,
            headers: response.headers,
            body: Buffer.concat(chunks),
          };
          if (reply.status < 400) resolve(reply);
          else reject(new Error(`${method} ${path}: ${reply.body.toString()}`));
        });
      });
      sent.on('error', reject).on('timeout', () => sent.destroy(new Error('No answer came')));
      sent.end(body);
    });
  }

  async write(features: Feature[]): Promise<void> {
    await this.send('POST', FEATURES_PATH, WRITE_HEADERS, bodyOf(features));
  }

  async diskBytes(): Promise<number> {
    const files = await readdir(this.folder);
    return sum(
      await Promise.all(files.map(async (file) => (await stat(join(this.folder, file))).size)),
    );
  }
}

/** Runs a server with default settings that holds the whole fleet. */
export async function withFleet<T>(
  fleet: Fleet,
  use: (server: LiveServer) => Promise<T>,
): Promise<T> {
  // Not the system's temporary folder, which may be in memory, where syncing is free.
  await mkdir(BUILT_DATA, { recursive: true });
  const folder = await mkdtemp(join(BUILT_DATA, 'state-'));
  try {
    const starting = startServer(['--state', folder], { TILEWRIGHT_WRITE_TOKEN: TOKEN });
    return await withServer(starting, async (running) => {
      const server = new LiveServer(running, fleet, folder);
      await server.send('PUT', `/${LAYER}`, WRITE_HEADERS, bodyOf([]));
      for (let first = 0; first < fleet.size; first += FILL_BATCH) {
        const length = Math.min(FILL_BATCH, fleet.size - first);
        await server.write(Array.from({ length }, (_, index) => fleet.move(first + index)));
      }
      return use(server);
    });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
