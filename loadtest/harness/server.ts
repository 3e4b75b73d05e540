import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const PROGRAM = fileURLToPath(new URL('../../dist/server/cli/main.js', import.meta.url));
const READY_TIMEOUT_MS = 15 * 60_000;
const POLL_MS = 10;
/** A loader idles for 2 s, and from Node 24 on V8 keeps its pages for 8 s more. */
const LOADER_EXIT_MS = 12_000;

export interface RunningServer {
  /** Such as `http://127.0.0.1:40123`. */
  url: string;
  pid: number;
  /** From the start of the process until it was ready. */
  readyMs: number;
  residentBytes(): number;
  stop(): Promise<void>;
}

/** Runs the built `tilewright serve` with these arguments, and waits until its inputs are loaded. */
export function startServer(args: string[], env: NodeJS.ProcessEnv = {}): Promise<RunningServer> {
  return startNodeServer([PROGRAM, 'serve', ...args], env);
}

/** Runs `node` as a server that listens on loopback at `$PORT` and answers `readyPath`. */
export async function startNodeServer(
  args: string[],
  env: NodeJS.ProcessEnv = {},
  readyPath = '/_/ready',
): Promise<RunningServer> {
  const port = await freePort();
  const started = performance.now();
  const child = spawn(process.execPath, args, { env: { ...process.env, ...env, PORT: `${port}` } });
  const closed = once(child, 'close');
  const kill = (): boolean => child.kill();
  process.once('exit', kill);

  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => (output = (output + chunk).slice(-4000)));
  }
  const stop = async (): Promise<void> => {
    process.off('exit', kill);
    kill();
    await closed;
  };

  const url = `http://127.0.0.1:${port}`;
  while (!(await isReady(url + readyPath))) {
    const ended = child.exitCode !== null || child.signalCode !== null;
    if (ended || performance.now() - started > READY_TIMEOUT_MS) {
      await stop();
      throw new Error(`The server never became ready: node ${args.join(' ')}\n${output}`);
    }
    await sleep(POLL_MS);
  }
  const readyMs = performance.now() - started;
  const pid = child.pid!;
  return { url, pid, readyMs, residentBytes: () => residentBytes(pid), stop };
}

/** Stops the server whether or not `use` succeeds. */
export async function withServer<T>(
  starting: Promise<RunningServer>,
  use: (server: RunningServer) => Promise<T>,
): Promise<T> {
  const server = await starting;
  try {
    return await use(server);
  } finally {
    await server.stop();
  }
}

export async function freePort(): Promise<number> {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), 'close');
  return port;
}

async function isReady(url: string): Promise<boolean> {
  try {
    const response = await fetch(url);
    await response.arrayBuffer();
    return response.ok;
  } catch {
    return false;
  }
}

function residentBytes(pid: number): number {
  return Number(execFileSync('ps', ['-o', 'rss=', '-p', `${pid}`], { encoding: 'utf8' })) * 1024;
}

/** Resident megabytes, once the loader threads have idled out and returned their heaps. */
export async function settledMegabytes(server: RunningServer): Promise<number> {
  await sleep(LOADER_EXIT_MS);
  return server.residentBytes() / 1e6;
}
