import { UserError } from '../common/errors.js';
import { MAX_WHOLE_TEXT, tooLarge } from './limits.js';
import { checkRoom } from './room.js';

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** Turns bytes into text, less a byte order mark, and refuses bytes that the encoding cannot hold. */
export function createDecoder(
  encoding = 'utf-8',
  namedBy = '--encoding',
): (bytes?: Uint8Array) => string {
  let decoder: InstanceType<typeof TextDecoder>;
  try {
    decoder = new TextDecoder(encoding, { fatal: true });
  } catch {
    throw new UserError(
      `the encoding "${encoding}" is unknown; give ${namedBy} a name such as windows-1252`,
    );
  }
  // Always a stream, which a call without bytes ends: outside one, Node 20 takes windows-1252 for
  // Latin-1 and loses the euro sign.
  return (bytes) => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      throw new UserError(
        `the text is not valid ${decoder.encoding.toUpperCase()}, or is cut off; save it as UTF-8, ` +
          `or name its encoding with ${namedBy} (such as windows-1252 or utf-16)`,
      );
    }
  };
}

export async function* decodeText(chunks: Chunks, encoding?: string): AsyncGenerator<string> {
  const decode = createDecoder(encoding);
  for await (const chunk of chunks) yield decode(chunk);
  yield decode();
}

export function countIn(text: string, mark: string): number {
  let count = 0;
  for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + 1)) count++;
  return count;
}

export function countLineBreaks(text: string, lineBreak = '\n'): number {
  return countIn(text, lineBreak);
}

/** Whole texts one by one, for formats whose specification fixes the encoding. */
export function decodeUtf8(bytes: Uint8Array): string {
  // Up to two bytes for each, and whoever takes the text may copy it.
  checkRoom(4 * bytes.length, 'reading this text');
  try {
    return UTF8.decode(bytes);
  } catch {
    throw new UserError('a text is not valid UTF-8, which the format requires; export it again');
  }
}

export async function readText(chunks: Chunks, encoding?: string): Promise<string> {
  let text = '';
  for await (const piece of decodeText(chunks, encoding)) {
    if (text.length + piece.length > MAX_WHOLE_TEXT) {
      throw tooLarge('this format is read whole, and the text', MAX_WHOLE_TEXT, 'use GeoJSON');
    }
    text += piece;
  }
  return text;
}
