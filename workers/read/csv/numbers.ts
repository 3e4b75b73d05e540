import { exactNumber } from '../columns.js';

/** A set of the decimal marks with which a cell, or every cell of a column, reads as a number. */
export type Marks = number;
export const TEXT: Marks = 0;
export const POINT: Marks = 1;
export const COMMA: Marks = 2;
export const EITHER: Marks = POINT | COMMA;

const FULL_WIDTH_ZERO = 0xff10;
const PLAIN_INTEGER = /^-?(?:0|[1-9]\d*)$/;
const WITH_POINT = numberPattern('\\.', ',');
const WITH_COMMA = numberPattern(',', '\\.');

/** A leading zero or plus sign marks a code, such as a postal code or a phone number. */
function numberPattern(mark: string, grouping: string): RegExp {
  const grouped = `[1-9]\\d{0,2}(?:[${grouping}'’\u00a0\u202f]\\d{3})+|[1-9]\\d{0,2}(?: \\d{3})+(?=${mark})`;
  const digits = `(?:0|[1-9]\\d*|${grouped})(?:${mark}\\d+)?|${mark}\\d+`;
  return new RegExp(`^[-−]?(?:${digits})(?:[eE][-+]?(?:[0-2]\\d\\d|\\d\\d?))?$`);
}

/** A cell without its padding, and with plain digits if it is a number in full-width ones. */
export function tidyNumber(cell: string | undefined = ''): string {
  const trimmed = cell.trim();
  return trimmed.charCodeAt(trimmed.length - 1) >= FULL_WIDTH_ZERO
    ? trimmed.normalize('NFKC')
    : trimmed;
}

/** What the cells of one column have in common. */
export class ColumnSurvey {
  marks = EITHER;
  /** A cell such as 1,234, which either mark reads, and each in its own way. */
  doubt: { cell: string; place: string } | undefined;

  /** Returns true if this is the column's first cell in doubt. */
  meet(cell: string): boolean {
    if (this.marks === POINT) this.marks = WITH_POINT.test(cell) ? POINT : TEXT;
    else if (this.marks === COMMA) this.marks = WITH_COMMA.test(cell) ? COMMA : TEXT;
    else if (!PLAIN_INTEGER.test(cell)) {
      this.marks &= (WITH_POINT.test(cell) ? POINT : TEXT) | (WITH_COMMA.test(cell) ? COMMA : TEXT);
      return this.marks === EITHER && !this.doubt && /[.,]/.test(cell);
    }
    return false;
  }
}

/** For a cell that fits the mark. */
export function readNumber(cell: string, mark: Marks): number | string {
  if (mark === POINT || !cell.includes('.')) {
    const value = exactNumber(cell);
    if (!Number.isNaN(value)) return value;
  }
  const bare = cell.replace('−', '-').replace(mark === POINT ? /[^-+\d.eE]/g : /[^-+\d,eE]/g, '');
  return exactNumber(bare.replace(',', '.'));
}

const SEXAGESIMAL =
  /^([NSEW])? ?([-+])? ?(\d+(?:\.\d+)?) ?(?:[°º] ?(?:(\d+(?:\.\d+)?) ?['′’] ?(?:(\d+(?:\.\d+)?) ?(?:["″”]|''))?)?)? ?([NSEW])?$/i;

/** Decimal with either mark, or degrees, minutes and seconds. NaN if it is neither. */
export function readCoordinate(cell: string): number {
  if (cell === '' || cell[1] === 'x') return NaN;
  const plain = Number(cell);
  if (Number.isFinite(plain)) return plain;
  // Spreadsheets in an accounting format write (1.5) or 1.5- for -1.5.
  const text = cell
    .replace(',', '.')
    .replace(/[−–]/, '-')
    .replace(/^'/, '')
    .replace(/^\(([\d.]+)\)$|^([\d.]+)-$/, '-$1$2');
  if (text && Number.isFinite(Number(text))) return Number(text);
  const match = SEXAGESIMAL.exec(text);
  if (!match) return NaN;
  const [, before = '', sign, degrees, minutes = 0, seconds = 0, after = ''] = match;
  const value = Number(degrees) + Number(minutes) / 60 + Number(seconds) / 3600;
  return sign === '-' || /[SW]/i.test(before + after) ? -value : value;
}
