import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf, UserError } from '../common/errors.js';
import {
  fileKindOf,
  fileNameOf,
  FORMAT_NAMES,
  SHAPEFILE_PARTS,
  type FileKind,
} from '../common/formats.js';
import { DataFile } from './file.js';
import { MAX_DOWNLOAD_BYTES, tooLarge } from './limits.js';

const STALL_SECONDS = 60;

/** For the URLs of services, which have no ending. */
const MEDIA_TYPES: [RegExp, string][] = [
  [/json/, 'json'],
  [/csv|tab-separated/, 'csv'],
  [/geopackage/, 'gpkg'],
  [/flatgeobuf/, 'fgb'],
  [/parquet/, 'parquet'],
  [/\bzip/, 'zip'],
];

/** Copies a URL to a temporary folder for the length of `use`, as most formats need to seek. */
export async function withDownload<T>(
  input: string,
  use: (file: DataFile) => Promise<T>,
): Promise<T> {
  const url = parseUrl(input);
  const folder = await mkdtemp(join(tmpdir(), 'tilewright-'));
  try {
    const path = join(folder, 'data.bin');
    const kind = await download(url, path, (response) => kindOf(input, response));
    if (!kind) throw new UserError('the server has no such file (HTTP 404); check the URL');
    if (kind.format === 'shapefile') await downloadSideFiles(url, folder);
    return await use(await DataFile.open(path, kind));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function downloadSideFiles(url: URL, folder: string): Promise<void> {
  const { pathname } = url;
  for (const ending of SHAPEFILE_PARTS) {
    url.pathname =
      pathname.slice(0, -3) + (pathname.endsWith('SHP') ? ending.toUpperCase() : ending);
    // Object stores answer 403 for what they do not have.
    await download(url, join(folder, `data.${ending}`), () => true, [403, 404]);
  }
}

function kindOf(input: string, { headers }: Response): FileKind {
  const attachment = /filename="?([^";]+)/.exec(headers.get('content-disposition') ?? '')?.[1];
  const type = headers.get('content-type') ?? '';
  const ending = MEDIA_TYPES.find(([pattern]) => pattern.test(type))?.[1];
  const kind =
    fileKindOf(input) ??
    fileKindOf(attachment ?? '') ??
    fileKindOf(`${fileNameOf(input) || 'data'}.${ending}`);
  if (!kind) throw new UserError(`neither the ending nor the type is that of ${FORMAT_NAMES}`);
  // Some servers call a .gz file gzip-encoded, and fetch has then unpacked it.
  return { ...kind, gzipped: kind.gzipped && headers.get('content-encoding') !== 'gzip' };
}

/** Gives what `inspect` makes of the response, or undefined if its status is one of `absent`. */
async function download<T>(
  url: URL,
  path: string,
  inspect: (response: Response) => T,
  absent = [404],
): Promise<T | undefined> {
  const controller = new AbortController();
  const stall = setTimeout(() => {
    controller.abort(
      new UserError(`the server sent nothing for ${STALL_SECONDS} s`, 'unavailable'),
    );
  }, STALL_SECONDS * 1000);
  try {
    const response = await fetchUrl(url, controller.signal);
    if (absent.includes(response.status)) return undefined;
    if (!response.ok)
      throw new UserError(`the server answered HTTP ${response.status}; check the URL`);
    const result = inspect(response);
    await writeFile(path, bounded(response, stall));
    return result;
  } catch (error) {
    throw asNetworkError(error);
  } finally {
    clearTimeout(stall);
    controller.abort();
  }
}

export function parseUrl(input: string): URL {
  if (!URL.canParse(input)) throw new UserError('this is not a valid URL');
  return new URL(input);
}

/** As `fetch`, which refuses a URL with a user name in it. */
export function fetchUrl(
  url: URL,
  signal: AbortSignal,
  headers: Record<string, string> = {},
): Promise<Response> {
  const bare = Object.assign(new URL(url), { username: '', password: '' });
  const credentials = Buffer.from(unescape(`${url.username}:${url.password}`), 'latin1');
  const authorization = `Basic ${credentials.toString('base64')}`;
  return fetch(bare, { signal, headers: url.username ? { ...headers, authorization } : headers });
}

export function asNetworkError(error: unknown): unknown {
  if (!(error instanceof TypeError) || error.cause === undefined) return error;
  const cause = messageOf(error.cause) || 'no connection';
  return new UserError(
    `the download failed (${cause}); check the URL and the network`,
    'unavailable',
  );
}

async function* bounded(response: Response, stall: NodeJS.Timeout): AsyncGenerator<Uint8Array> {
  const check = (bytes: number): void => {
    if (bytes > MAX_DOWNLOAD_BYTES)
      throw tooLarge('the download', MAX_DOWNLOAD_BYTES, 'fetch it first');
  };
  check(Number(response.headers.get('content-length')));
  let received = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    stall.refresh();
    check((received += chunk.length));
    yield chunk;
  }
}
