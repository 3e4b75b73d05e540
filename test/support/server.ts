/** Runs the built program, as users do. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { afterAll, vi } from 'vitest';

export const PROGRAM = fileURLToPath(new URL('../../dist/server/cli/main.js', import.meta.url));

export interface ProgramOptions {
  env?: Record<string, string>;
  /** By default an empty folder, so that no state is left behind. */
  cwd?: string;
  /** The configuration file, as YAML or as its values. It is written to a folder of its own. */
  config?: string | object;
}

const cleanUps: (() => unknown)[] = [];

afterAll(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

/** A folder with these files, which lasts to the end of the test file. Objects become JSON. */
export function makeFolder(files: Record<string, string | Uint8Array | object> = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'tilewright-'));
  cleanUps.push(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) writeTo(join(folder, name), content);
  return folder;
}

export function writeTo(path: string, content: string | Uint8Array | object) {
  mkdirSync(dirname(path), { recursive: true });
  const isRaw = typeof content === 'string' || content instanceof Uint8Array;
  writeFileSync(path, isRaw ? content : JSON.stringify(content));
}

/** Tries until `check` stops throwing. */
export function eventually<T>(check: () => T | Promise<T>) {
  return vi.waitFor(check, { timeout: 40_000, interval: 25 });
}

function launch(args: string[], { env, cwd = makeFolder(), config }: ProgramOptions) {
  if (config) args = [...args, '--config', join(makeFolder({ 'c.yaml': config }), 'c.yaml')];
  const inherited = Object.entries(process.env).filter(
    ([key]) => !/^(TILEWRIGHT_|PORT$)/.test(key),
  );
  const child = spawn(process.execPath, [PROGRAM, ...args], {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const exited = once(child, 'close').then(([code]) => ({
    code: code as number | null,
    ...output,
  }));
  cleanUps.push(() => (child.kill('SIGKILL'), exited));
  return { child, output, exited };
}

/** Runs `tilewright ...args` to its end. */
export function runProgram(args: string[], options: ProgramOptions = {}) {
  return launch(args, options).exited;
}

/**
 * Runs `tilewright serve ...args` on a free port, and resolves when it is ready, or with
 * `waitForReady: false` when it listens. It is killed at the end of the test file if it still runs.
 */
export async function startServer(
  args: string[] = [],
  { waitForReady = true, ...options }: ProgramOptions & { waitForReady?: boolean } = {},
) {
  const { child, output, exited } = launch(['serve', '--port', '0', ...args], options);
  const logs: { level: string; msg: string; [key: string]: unknown }[] = [];
  const url = await new Promise<string>((resolve, reject) => {
    let listening: string;
    createInterface(child.stdout).on('line', (line) => {
      const entry = JSON.parse(line);
      logs.push(entry);
      if (entry.msg.startsWith('Listening')) listening = entry.url;
      if (entry.msg.startsWith(waitForReady ? 'Ready' : 'Listening')) resolve(listening);
    });
    exited.then(({ code, stdout, stderr }) =>
      reject(new Error(`the server ended with ${code}: ${stderr}${stdout}`)),
    );
  });
  const get = (path: string, init?: RequestInit) => fetch(url + path, init);
  return {
    url,
    pid: child.pid!,
    /** The log so far, parsed. */
    logs,
    /** Standard output and standard error so far. */
    output,
    exited,
    get,
    json: async (path: string, init?: RequestInit) => (await get(path, init)).json(),
    stop: (signal: NodeJS.Signals = 'SIGTERM') => (child.kill(signal), exited),
  };
}

export type TestServer = Awaited<ReturnType<typeof startServer>>;
