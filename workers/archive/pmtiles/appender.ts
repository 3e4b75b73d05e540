import { writeSync } from 'node:fs';

const BUFFER_BYTES = 2 ** 20;

/** Writes small pieces one after another, in few system calls. */
export class Appender {
  private readonly buffer = new Uint8Array(BUFFER_BYTES);
  private waiting = 0;

  /** `position` is where the next piece will lie. */
  constructor(
    readonly descriptor: number,
    public position = 0,
  ) {}

  append(piece: Uint8Array): void {
    if (this.waiting + piece.length > BUFFER_BYTES) this.flush();
    if (piece.length > BUFFER_BYTES) {
      writeAt(this.descriptor, piece, this.position);
    } else {
      this.buffer.set(piece, this.waiting);
      this.waiting += piece.length;
    }
    this.position += piece.length;
  }

  flush(): void {
    writeAt(this.descriptor, this.buffer.subarray(0, this.waiting), this.position - this.waiting);
    this.waiting = 0;
  }
}

export function writeAt(descriptor: number, bytes: Uint8Array, position: number): void {
  for (let done = 0; done < bytes.length;) {
    done += writeSync(descriptor, bytes, done, bytes.length - done, position + done);
  }
}
