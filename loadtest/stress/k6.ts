import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { startServer, withServer } from '../harness/server.js';

interface K6Options {
  script: string;
  users: number;
  seconds: number;
  url?: string;
}

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

/** A k6 script cannot start a server, so this does it for one. */
export async function k6({ script, users, seconds, url }: K6Options): Promise<void> {
  async function runAgainst(server: { url: string }): Promise<void> {
    const file = pathOf(`../k6/${script}.js`);
    const base = server.url.replace(/\/$/, '');
    const child = spawn('k6', ['run', '--quiet', '--no-usage-report', '--address=', file], {
      env: { ...process.env, URL: base, USERS: `${users}`, SECONDS: `${seconds}` },
      stdio: 'inherit',
    });
    const [code] = await once(child, 'close').catch((cause) => {
      throw new Error('k6 could not be run. Install it and put it on PATH.', { cause });
    });
    if (code !== 0) process.exitCode = 1;
  }

  await (url ? runAgainst({ url }) : withServer(startServer([pathOf('../../data')]), runAgainst));
}
