/** Reads and writes the lines that workers/common/live/write.ts describes. */
import type { Lines } from '../common/live/write.js';

export interface WrittenLine {
  key: string;
  rank: number | null;
  feature: string;
}

export interface StoredLine {
  key: string;
  serial: number;
  version: number;
  feature: string;
}

const encoder = new TextEncoder();
// A key may start with U+FEFF.
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/** The bytes own their buffer, so no more than they are copied between threads. */
export function encodeLines(lines: readonly string[]): Lines {
  return encoder.encode(lines.length > 0 ? `${lines.join('\n')}\n` : '');
}

export function writtenLine({ key, rank, feature }: WrittenLine): string {
  return `${key}\t${rank ?? ''}\t${feature}`;
}

export function storedLine({ key, serial, version, feature }: StoredLine): string {
  return `${key}\t${serial}\t${version}\t${feature}`;
}

export function* readWritten(lines: Lines): Generator<WrittenLine> {
  for (const [key, rank, feature] of rowsOf(lines)) {
    yield { key, rank: rank === '' ? null : Number(rank), feature };
  }
}

export function* readStored(lines: Lines): Generator<StoredLine> {
  for (const [key, serial, version, feature] of rowsOf(lines)) {
    yield { key, serial: Number(serial), version: Number(version), feature };
  }
}

function* rowsOf(lines: Lines): Generator<string[]> {
  const text = decoder.decode(lines);
  for (let start = 0, end; (end = text.indexOf('\n', start)) >= 0; start = end + 1) {
    yield text.slice(start, end).split('\t');
  }
}

const MAX_COPIED_BYTES = 2 ** 20;

/** Moves long lines to shared memory, which the request thread passes on without a copy. */
export function shared(lines: Lines): Lines {
  if (lines.length <= MAX_COPIED_BYTES) return lines;
  const copy = new Uint8Array(new SharedArrayBuffer(lines.length));
  copy.set(lines);
  return copy;
}
