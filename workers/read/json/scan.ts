import { MAX_NESTING, tooDeep } from '../limits.js';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;

const FEATURES_MEMBER = /"features"\s*:\s*\[/y;

export interface ScanOptions {
  /** How many brackets are open already. */
  depth?: number;
  /** Also stop just inside the array of the outermost object's `features` member. */
  stopAtFeatures?: boolean;
}

/** The index after the bracket that closes an object or array, or -1 if the text ends first. */
export function findEnd(text: string, from: number, options: ScanOptions = {}): number {
  let { depth = 0 } = options;
  for (let at = from; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      if (depth === 1 && options.stopAtFeatures) {
        FEATURES_MEMBER.lastIndex = at;
        if (FEATURES_MEMBER.test(text)) return FEATURES_MEMBER.lastIndex;
      }
      at = findClosingQuote(text, at);
    } else if (code === OPEN_BRACKET || code === OPEN_BRACE) {
      // The slack is for what surrounds a value; the exact limit is checked after parsing.
      if (++depth > 3 * MAX_NESTING) throw tooDeep();
    } else if ((code === CLOSE_BRACKET || code === CLOSE_BRACE) && --depth === 0) {
      return at + 1;
    }
  }
  return -1;
}

/** The text's length if the string does not end. */
export function findClosingQuote(text: string, opening: number): number {
  for (let at = opening + 1; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) return at;
    if (code === BACKSLASH) at++;
  }
  return text.length;
}
