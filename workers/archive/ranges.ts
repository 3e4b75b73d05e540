/** Byte ranges of a file or a URL, all from one version of it. */
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { UserError } from '../common/errors.js';
import { fetchUrl, parseUrl } from '../read/download.js';
import { damaged, replaced } from './archive.js';

const TIMEOUT_SECONDS = 15;

export interface Ranges {
  /** These two are known after the first read. */
  size: number;
  stamp: string;
  /** Gives fewer bytes only at the end of the file. */
  read(offset: number, length: number): Promise<Uint8Array<ArrayBuffer>> | Uint8Array<ArrayBuffer>;
  close(): void;
}

/** Holds the file open, so one that is moved over it changes nothing here. */
export class FileRanges implements Ranges {
  readonly size: number;
  readonly stamp: string;
  private readonly descriptor: number;
  private readonly modified: number;

  constructor(path: string) {
    this.descriptor = openSync(path, 'r');
    ({ size: this.size, mtimeMs: this.modified } = fstatSync(this.descriptor));
    this.stamp = `${this.size} ${this.modified}`;
  }

  read(offset: number, length: number): Uint8Array<ArrayBuffer> {
    const bytes = new Uint8Array(Math.max(Math.min(length, this.size - offset), 0));
    readSync(this.descriptor, bytes, 0, bytes.length, offset);
    // After a write in place, the offsets that we know lead to other tiles.
    if (this.hasChanged()) throw replaced();
    return bytes;
  }

  hasChanged(): boolean {
    const { size, mtimeMs } = fstatSync(this.descriptor);
    return size !== this.size || mtimeMs !== this.modified;
  }

  close(): void {
    closeSync(this.descriptor);
  }
}

export class HttpRanges implements Ranges {
  size = Infinity;
  stamp = '';
  private readonly url: URL;
  /** The tiles of a screen all ask for the same directory at once. */
  private readonly underWay = new Map<string, Promise<Uint8Array<ArrayBuffer>>>();

  constructor(input: string) {
    this.url = parseUrl(input);
  }

  async read(offset: number, length: number): Promise<Uint8Array<ArrayBuffer>> {
    if (length === 0) return new Uint8Array(0);
    const range = `bytes=${offset}-${offset + length - 1}`;
    let bytes = this.underWay.get(range);
    if (!bytes) {
      bytes = this.fetch(range, offset, length).finally(() => this.underWay.delete(range));
      this.underWay.set(range, bytes);
    }
    // Each reader may move its buffer to another thread.
    return (await bytes).slice();
  }

  close(): void {}

  private async fetch(
    range: string,
    offset: number,
    length: number,
  ): Promise<Uint8Array<ArrayBuffer>> {
    const controller = new AbortController();
    const silence = new UserError(`the origin took over ${TIMEOUT_SECONDS} s`, 'unavailable');
    const timer = setTimeout(() => controller.abort(silence), TIMEOUT_SECONDS * 1000);
    try {
      const response = await fetchUrl(this.url, controller.signal, { range });
      this.check(response, offset, length);
      return new Uint8Array(await response.arrayBuffer());
    } catch (error) {
      controller.abort();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  private check({ status, headers }: Response, offset: number, length: number): void {
    if (status === 416) throw this.stamp ? replaced() : damaged('it is empty');
    if (status !== 200 && status !== 206) {
      throw new UserError(`the origin answered HTTP ${status}`, 'unavailable');
    }
    const part = /^bytes (\d+)-\d+\/(\d+)?/.exec(headers.get('content-range') ?? '');
    const [start, size] = part
      ? [Number(part[1]), Number(part[2] ?? Infinity)]
      : [0, Number(headers.get('content-length') ?? Infinity)];
    if (start !== offset || (!part && size > length)) {
      throw new UserError('the origin does not answer range requests', 'unavailable');
    }
    const stamp = `${size} ${headers.get('etag') ?? headers.get('last-modified')}`;
    if (this.stamp && stamp !== this.stamp) throw replaced();
    [this.size, this.stamp] = [size, stamp];
  }
}
