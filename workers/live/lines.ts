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
  const text = asBuffer(lines).toString();
  for (let start = 0, end; (end = text.indexOf('\n', start)) >= 0; start = end + 1) {
    yield text.slice(start, end).split('\t');
  }
}

function asBuffer({ buffer, byteOffset, length }: Lines): Buffer {
  return Buffer.from(buffer, byteOffset, length);
}

const MAX_COPIED_BYTES = 2 ** 20;

/** Moves long lines to shared memory, which the request thread passes on without a copy. */
export function shared(lines: Lines): Lines {
  if (lines.length <= MAX_COPIED_BYTES) return lines;
  const copy = new Uint8Array(new SharedArrayBuffer(lines.length));
  copy.set(lines);
  return copy;
}

const [TAB, NEWLINE, ZERO] = Buffer.from('\t\n0');

/**
 * Stored lines by version, then by serial. That order does not depend on how writes were grouped or
 * merged, so every replica and every restart cuts the same bytes. Only numbers are held meanwhile.
 */
export function* readStoredInOrder(chunks: readonly Lines[]): Generator<StoredLine> {
  const buffers = chunks.map(asBuffer);
  const [places, serials, versions]: number[][] = [[], [], []];
  buffers.forEach((bytes, chunk) => {
    for (let at = 0; at < bytes.length; at = bytes.indexOf(NEWLINE, at) + 1 || Infinity) {
      places.push(chunk * 2 ** 32 + at);
      while (bytes[at] > TAB) at++;
      let [serial, version] = [0, 0];
      while (bytes[++at] > TAB) serial = serial * 10 + bytes[at] - ZERO;
      while (bytes[++at] > TAB) version = version * 10 + bytes[at] - ZERO;
      serials.push(serial);
      versions.push(version);
    }
  });
  const order = places.map((_, line) => line);
  order.sort((a, b) => versions[a] - versions[b] || serials[a] - serials[b]);
  for (const line of order) {
    const bytes = buffers[Math.floor(places[line] / 2 ** 32)];
    const start = places[line] % 2 ** 32;
    const text = bytes.toString('utf8', start, bytes.indexOf(NEWLINE, start));
    const key = text.slice(0, text.indexOf('\t'));
    const feature = text.slice(text.indexOf('\t', text.indexOf('\t', key.length + 1) + 1) + 1);
    yield { key, serial: serials[line], version: versions[line], feature };
  }
}
