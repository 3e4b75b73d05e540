import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { findProgram } from './programs.js';

export const nginx = findProgram('nginx', 'apt-get install nginx-light', ['/usr/sbin']);

export async function freePort() {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), 'close');
  return port;
}

/** Runs nginx with `site` in its `http` block, and all its files in `folder`. */
export function runNginx(site: string, folder: string) {
  const kinds = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
  const temporary = kinds.map((kind) => `${kind}_temp_path ${kind};`).join('');
  const main = 'daemon off; master_process off; pid nginx.pid; events {}';
  writeFileSync(
    join(folder, 'nginx.conf'),
    `${main} http { access_log off; ${temporary} ${site} }`,
  );
  return spawn(nginx!, ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr']);
}
