import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { UserError } from '../common/errors.js';
import type { FileKind } from '../common/formats.js';
import { checkUnpackedSize } from './limits.js';

export const CHUNK_BYTES = 256 * 1024;

/** A data file on the local disk. */
export class DataFile {
  /** How much of it has been read, from 0 to 1. Readers that do not use `chunks` set it. */
  fractionRead = 0;
  /** How many times the reader goes through all chunks. */
  passes = 1;
  private passesDone = 0;

  private constructor(
    readonly path: string,
    readonly kind: FileKind,
    readonly size: number,
  ) {}

  static async open(path: string, kind: FileKind): Promise<DataFile> {
    const stats = await stat(path);
    if (!stats.isFile()) throw new UserError('this is not a plain file');
    return new DataFile(path, kind, stats.size);
  }

  /** The content from its start, unpacked if the file is gzipped. */
  async *chunks(): AsyncGenerator<Buffer> {
    let unpacked = 0;
    const packed = createReadStream(this.path, { highWaterMark: CHUNK_BYTES });
    // A failure anywhere in the pipeline surfaces in the loop below.
    const content = this.kind.gzipped
      ? pipeline(packed, createGunzip({ chunkSize: CHUNK_BYTES }), () => {})
      : packed;
    for await (const chunk of content as AsyncIterable<Buffer>) {
      if (this.kind.gzipped) checkUnpackedSize((unpacked += chunk.length), packed.bytesRead);
      this.fractionRead = (this.passesDone + packed.bytesRead / this.size) / this.passes;
      yield chunk;
    }
    this.passesDone = Math.min(this.passesDone + 1, this.passes - 1);
  }
}

const SYSTEM_FAULTS = new Map([
  ['ENOENT', 'there is no such file; check the path'],
  ['ENOTDIR', 'there is no such file; check the path'],
  ['EACCES', 'the file may not be read; check its permissions'],
  ['EPERM', 'the file may not be read; check its permissions'],
  ['ENOSPC', 'the temporary folder is full; free some space, or set TMPDIR'],
  ['Z_BUF_ERROR', 'the compressed data is cut off; copy or export the file again'],
  ['Z_DATA_ERROR', 'the compressed data is damaged, or is not gzip; copy or export the file again'],
]);

/** Failures of the file system and of zlib are the user's to mend; other errors stay as they are. */
export function asUserError(error: unknown): unknown {
  if (!(error instanceof Error) || !('errno' in error) || !('code' in error)) return error;
  const code = String(error.code);
  return new UserError(SYSTEM_FAULTS.get(code) ?? `the file cannot be read (${code})`);
}
