import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from './programs.js';

export { freePort } from '../../loadtest/harness/server.js';

export const nginx = findProgram('nginx', 'apt-get install nginx-light', ['/usr/sbin']);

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
