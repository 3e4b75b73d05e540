import { hash } from 'node:crypto';
import {
  brotliCompressSync,
  brotliDecompressSync,
  constants,
  gunzipSync,
  gzipSync,
} from 'node:zlib';
import { UserError } from './common/errors.js';
import type { Encoding, Tile } from './common/tile.js';

/** Below this a tile and its headers fit one packet anyway, so compressing it gains nothing. */
const MIN_COMPRESSED_SIZE = 1024;
/** No tile that is read from elsewhere may be larger, packed or unpacked. */
export const MAX_TILE_BYTES = 256 * 2 ** 20;
const GZIP_MAGIC = [0x1f, 0x8b];
const HASH_LENGTH = 22;

/**
 * Hashes a tile and compresses it, unless it is tiny: mind the `encoding` that comes back. The body
 * is a copy that fills its own buffer, fit to move to another thread and to keep in a cache.
 */
export function pack(
  bytes: Uint8Array,
  encoding: Encoding,
): Pick<Tile, 'encoding' | 'hash'> & { body: Uint8Array<ArrayBuffer> } {
  if (bytes.length < MIN_COMPRESSED_SIZE) encoding = 'identity';
  return { body: new Uint8Array(compress(bytes, encoding)), encoding, hash: hashOf(bytes) };
}

export function hashOf(bytes: Uint8Array): string {
  return hash('sha256', bytes, 'base64url').slice(0, HASH_LENGTH);
}

/** Compresses whatever the size. The result may be a view of a larger buffer. */
function compress(bytes: Uint8Array, encoding: Encoding): Uint8Array {
  if (encoding === 'identity') return bytes;
  if (encoding === 'gzip') return gzipSync(bytes, { level: 1 });
  return brotliCompressSync(bytes, {
    params: {
      [constants.BROTLI_PARAM_QUALITY]: 2,
      [constants.BROTLI_PARAM_SIZE_HINT]: bytes.length,
    },
  });
}

/** No vector tile or image starts as gzip does. */
export function sniffEncoding(body: Uint8Array): Encoding {
  return body[0] === GZIP_MAGIC[0] && body[1] === GZIP_MAGIC[1] ? 'gzip' : 'identity';
}

export function unpack(body: Uint8Array, encoding: Encoding): Uint8Array {
  if (encoding === 'identity' || body.length === 0) return body;
  const decompress = encoding === 'gzip' ? gunzipSync : brotliDecompressSync;
  try {
    return decompress(body, { maxOutputLength: MAX_TILE_BYTES });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new UserError('a tile is larger than 256 MB once decompressed', 'too-large');
  }
}
