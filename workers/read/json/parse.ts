import { messageOf, UserError } from '../../common/errors.js';
import { MAX_NESTING, tooDeep } from '../limits.js';
import { checkRoomToParse } from './room.js';
import { findClosingQuote } from './scan.js';

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/**
 * `JSON.parse`, except that integers past 2^53 become text, and that NaN and Infinity, which Python
 * and GDAL write, become null. Rewriting the text is slow, so it is done only if `wasRounded` finds
 * a need in the result.
 */
export function parseJson<T>(text: string, wasRounded: (value: T) => boolean): T {
  checkRoomToParse(text);
  try {
    const value = JSON.parse(text) as T;
    if (!wasRounded(value)) return value;
  } catch (error) {
    if (!(error instanceof SyntaxError && /NaN|Infinity/.test(text))) throw error;
  }
  const value = JSON.parse(rewriteNumbers(text)) as T;
  wasRounded(value); // It also enforces the limit on nesting.
  return value;
}

export function holdsUnsafeNumber(value: unknown, depth = 0): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null) return false;
  if (depth > MAX_NESTING) throw tooDeep();
  let found = false;
  if (Array.isArray(value)) {
    for (const item of value) if (holdsUnsafeNumber(item, depth + 1)) found = true;
    return found;
  }
  for (const key in value) {
    const member = (value as JsonObject)[key];
    if (typeof member !== 'string' && holdsUnsafeNumber(member, depth + 1)) found = true;
  }
  return found;
}

function rewriteNumbers(text: string): string {
  const token = /"|(?<=[:,[\s])(?:-?[1-9]\d{15,}|NaN|-?Infinity)(?=\s*[,\]}])/g;
  let rewritten = '';
  let copied = 0;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    const [word] = match;
    if (word === '"') {
      token.lastIndex = findClosingQuote(text, match.index) + 1;
    } else if (!Number.isSafeInteger(Number(word))) {
      rewritten += text.slice(copied, match.index) + (/\d/.test(word) ? `"${word}"` : 'null');
      copied = token.lastIndex;
    }
  }
  return rewritten + text.slice(copied);
}

/** Says where and why `JSON.parse` refused a text. */
export function syntaxFault(error: unknown, text: string): { index: number; error: unknown } {
  if (!(error instanceof SyntaxError)) return { index: 0, error };
  const message = messageOf(error);
  // V8 gives either a position or the ten characters on each side of it.
  const position = /at position (\d+)/.exec(message);
  const excerpt = /, (\.\.\.)?"(.*)"(?:\.\.\.)? is not valid JSON$/s.exec(message);
  let index = text.length;
  if (position) index = Number(position[1]);
  else if (excerpt) index = excerpt[1] ? text.indexOf(excerpt[2]) + 10 : 0;
  if (index >= text.length) return { index: text.trimEnd().length, error: cutOff() };
  const near = text.slice(Math.max(index - 20, 0), index + 20).replace(/[\s\p{Cc}]+/gu, ' ');
  return {
    index,
    error: new UserError(`not valid JSON near ‹${near}›; correct it there, or export it again`),
  };
}

export function cutOff(): UserError {
  return new UserError(
    'the JSON is cut off: it ends before it is complete; write it again in full',
  );
}

/** The value of a column whose type is JSON; its text, if that is not JSON after all. */
export function parseJsonColumn(text: string): unknown {
  checkRoomToParse(text);
  try {
    return parseJson(text, holdsUnsafeNumber);
  } catch (error) {
    if (error instanceof SyntaxError) return text;
    throw error;
  }
}
