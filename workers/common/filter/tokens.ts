import { FilterError } from './error.js';

export interface Token {
  /** A `word` is a keyword or a bare name; a `name` stood in double quotes. */
  kind: 'word' | 'name' | 'text' | 'number' | 'symbol' | 'end';
  /** Without its quotes. */
  value: string;
  at: number;
}

const KEYWORD = /^(?:AND|OR|NOT|IN|BETWEEN|LIKE|IS|NULL|TRUE|FALSE)$/i;
const WORD = /[\p{L}_:][\p{L}\p{M}\p{N}_:.]*/uy;
const SPACE = /\s*/y;

// A quote is escaped by doubling alone. Were `\'` taken too, a value that an application had
// escaped by doubling could still end its own text.
const PATTERNS: [Token['kind'], RegExp][] = [
  ['word', WORD],
  ['name', /"(?:[^"]|"")*"(?!")/y],
  ['text', /'(?:[^']|'')*'(?!')/y],
  ['number', /[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?/iy],
  ['symbol', /<>|!=|<=|>=|[=<>(),]/y],
];

/** The last token is always the `end`. */
export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  for (let at = matchAt(SPACE, text, 0).length; at < text.length;) {
    const [kind, written] = tokenAt(text, at);
    const quote = written[0];
    const isQuoted = kind === 'name' || kind === 'text';
    const value = isQuoted ? written.slice(1, -1).replaceAll(quote + quote, quote) : written;
    tokens.push({ kind, value, at });
    at += written.length;
    at += matchAt(SPACE, text, at).length;
  }
  return [...tokens, { kind: 'end', value: '', at: text.length }];
}

export function isKeyword(word: string): boolean {
  return KEYWORD.test(word);
}

/** A field's name as a filter must spell it. */
export function spellName(name: string): string {
  const isBare = name !== '' && matchAt(WORD, name, 0) === name && !isKeyword(name);
  return isBare ? name : `"${name.replaceAll('"', '""')}"`;
}

function tokenAt(text: string, at: number): [Token['kind'], string] {
  for (const [kind, pattern] of PATTERNS) {
    const written = matchAt(pattern, text, at);
    if (written) return [kind, written];
  }
  const [character] = text.slice(at);
  if (`'"`.includes(character)) throw new FilterError('this quote is never closed', at);
  throw new FilterError(`unexpected ${JSON.stringify(character)}`, at);
}

function matchAt(pattern: RegExp, text: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0] ?? '';
}
