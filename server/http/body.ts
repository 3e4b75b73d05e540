import type { Request } from 'express';
import { UserError } from '../../workers/common/errors.js';
import type { Body } from '../../workers/common/live/tasks.js';
import { OverloadError } from '../pools/index.js';
import { AbandonedError } from '../pools/job.js';

/** How many bodies of the largest size may be in memory at once. */
const FULL_BODIES = 4;
const MIN_ROOM_BYTES = 2 ** 26;

/** Gathers the bytes of request bodies, unread, within a limit for each and one for all together. */
export class BodyReader {
  private room: number;

  constructor(private readonly limit: number) {
    this.room = Math.max(limit * FULL_BODIES, MIN_ROOM_BYTES);
  }

  /** The body counts against the room until `work` ends. It owns its buffer, which may be moved. */
  async read<T>(req: Request, work: (body: Body) => Promise<T>): Promise<T> {
    const gunzipLimit = isGzip(req) ? this.limit : undefined;
    if (Number(req.headers['content-length']) > this.limit) throw this.tooLarge();
    let taken = 0;
    const take = (bytes: number): Error | undefined => {
      if (taken + bytes > this.limit) return this.tooLarge();
      if (bytes > this.room) return new OverloadError();
      taken += bytes;
      this.room -= bytes;
      return undefined;
    };
    try {
      return await work({ bytes: joined(await chunksOf(req, take)), gunzipLimit });
    } finally {
      this.room += taken;
    }
  }

  private tooLarge(): UserError {
    return new UserError(
      `the body is larger than ${this.limit} bytes; send it in parts, or raise --max-body-size`,
      'too-large',
    );
  }
}

function isGzip({ headers }: Request): boolean {
  const encoding = headers['content-encoding']?.toLowerCase() ?? 'identity';
  if (encoding === 'gzip' || encoding === 'identity') return encoding === 'gzip';
  throw new UserError('the Content-Encoding of a body must be gzip, or absent');
}

/** The rest of a refused body is dropped as it comes: hanging up would lose the client its answer. */
function chunksOf(req: Request, take: (bytes: number) => Error | undefined): Promise<Buffer[]> {
  if (req.readableEnded) {
    throw new UserError(
      "the app's own body parser has read this write; mount the tile router before it, or send application/geo+json",
    );
  }
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    const onData = (chunk: Buffer): void => {
      const refusal = take(chunk.length);
      if (!refusal) return void chunks.push(chunk);
      req.off('data', onData);
      chunks.length = 0;
      reject(refusal);
    };
    const onClose = (): void => {
      if (!req.readableEnded) reject(new AbandonedError('The client left before its body ended.'));
    };
    if (req.destroyed) onClose();
    req
      .on('data', onData)
      .on('close', onClose)
      .on('end', () => resolve(chunks));
  });
}

function joined(chunks: Buffer[]): Uint8Array {
  const bytes = new Uint8Array(chunks.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const chunk of chunks.splice(0)) {
    bytes.set(chunk, at);
    at += chunk.length;
  }
  return bytes;
}
