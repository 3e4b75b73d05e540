import { execFile, spawnSync } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { builtFile } from '../../data-sets/files.js';
import { PROGRAM } from '../../harness/server.js';

const run = promisify(execFile);
const TILESERVER_VERSION = '5.6.0';

export async function exportWithTilewright(
  input: string,
  output: string,
  maxZoom: number,
): Promise<void> {
  await run(process.execPath, [PROGRAM, 'export', input, '-o', output, '--max-zoom', `${maxZoom}`]);
}

export function hasTippecanoe(): boolean {
  return spawnSync('tippecanoe', ['--version']).status === 0;
}

export async function exportWithTippecanoe(
  input: string,
  output: string,
  maxZoom: number,
): Promise<void> {
  await run('tippecanoe', [
    '-q',
    '-P',
    '--drop-densest-as-needed',
    `-z${maxZoom}`,
    '-o',
    output,
    input,
  ]);
}

/** It brings hundreds of packages and a native one, so it is installed only when it is needed. */
export async function tileserverProgram(): Promise<string> {
  const folder = await builtFile(`tileserver-gl-light-${TILESERVER_VERSION}`, async (path) => {
    await mkdir(path);
    await run('npm', [
      'install',
      '--prefix',
      path,
      '--no-audit',
      '--no-fund',
      `tileserver-gl-light@${TILESERVER_VERSION}`,
    ]);
  });
  return join(folder, 'node_modules/tileserver-gl-light/src/main.js');
}
