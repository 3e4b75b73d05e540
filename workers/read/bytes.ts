import { UserError } from '../common/errors.js';
import { featureTooLarge, MAX_FEATURE_BYTES } from './limits.js';
import { checkRoomToDecode } from './room.js';

/** The part of a stream of bytes that is being parsed. */
export class ByteWindow {
  bytes: Buffer = Buffer.alloc(0);
  view = new DataView(this.bytes.buffer, 0, 0);
  /** The first byte that has not been consumed. */
  at = 0;

  constructor(
    private readonly source: AsyncGenerator<Buffer>,
    /** What messages call the stream. */
    private readonly name = 'the file',
  ) {}

  get unread(): number {
    return this.bytes.length - this.at;
  }

  /** Has `length` bytes ready, or returns false if the stream ends first. `at` moves with them. */
  async fill(length: number, limit = MAX_FEATURE_BYTES): Promise<boolean> {
    if (length <= this.unread) return true;
    if (length > limit) throw featureTooLarge();
    const pieces = [this.bytes.subarray(this.at)];
    let total = this.unread;
    while (total < length) {
      const next = await this.source.next();
      if (next.done) break;
      pieces.push(next.value);
      total += next.value.length;
    }
    this.bytes = Buffer.concat(pieces);
    this.view = new DataView(this.bytes.buffer, this.bytes.byteOffset, total);
    this.at = 0;
    return total >= length;
  }

  /** As `fill`, for bytes that must be there. */
  async need(length: number, limit?: number): Promise<void> {
    if (!(await this.fill(length, limit))) throw cutOff(this.name);
  }

  /** As `need`, for a record whose positions are about to be put on the heap. */
  async needGeometry(length: number): Promise<void> {
    await this.need(length);
    checkRoomToDecode(length);
  }

  async take(length: number): Promise<Buffer> {
    await this.need(length);
    return this.bytes.subarray(this.at, (this.at += length));
  }

  async skip(length: number): Promise<void> {
    while (length > this.unread) {
      length -= this.unread;
      this.at = this.bytes.length;
      await this.need(1);
    }
    this.at += length;
  }

  async close(): Promise<void> {
    await this.source.return(undefined);
  }
}

export function cutOff(name = 'the file'): UserError {
  return new UserError(
    `${name} is cut off: it ends before it is complete; copy or export it again`,
  );
}

export function damaged(name: string, detail?: string): UserError {
  const cause = detail ? ` (${detail.replace(/\s+/g, ' ').slice(0, 100)})` : '';
  return new UserError(`${name} is damaged or cut off${cause}; copy or export it again`);
}

/** Libraries meet damage with whatever error comes first, so all of theirs are blamed on the file. */
export function asDamage(error: unknown, name: string): unknown {
  if (error instanceof UserError || !(error instanceof Error) || 'syscall' in error) return error;
  return damaged(name, error.message);
}
