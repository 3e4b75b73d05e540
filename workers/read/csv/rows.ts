import Papa from 'papaparse';
import { UserError } from '../../common/errors.js';
import { featureTooLarge, MAX_FEATURE_BYTES } from '../limits.js';
import { located } from '../reader.js';
import { checkRoom, POSITION_HEAP_BYTES } from '../room.js';
import { TextWindow } from '../text-window.js';
import { countIn, countLineBreaks } from '../text.js';

/** Small enough that a run's cells die young. */
const RUN_LENGTH = 32 * 1024;

export interface Rows {
  rows: string[][];
  placeOf(index: number): string;
}

/** Gives every line the same ending, since one file may mix them. */
export async function* withPlainLineBreaks(texts: AsyncIterable<string>): AsyncGenerator<string> {
  let afterReturn = false;
  for await (const text of texts) {
    if (text === '') continue;
    const rest: string = afterReturn && text[0] === '\n' ? text.slice(1) : text;
    afterReturn = rest.endsWith('\r');
    yield rest.includes('\r') ? rest.replace(/\r\n?/g, '\n') : rest;
  }
}

/** With `isCut`, the last row is left out, as more of it may follow. */
export function splitRows(
  text: string,
  delimiter: string,
  isCut: boolean,
): Papa.ParseResult<string[]> {
  const parser = new Papa.Parser({ delimiter, newline: '\n' });
  return parser.parse(text, 0, isCut) as Papa.ParseResult<string[]>;
}

/** `texts` has plain line breaks. The first `skipped` rows are left out. */
export async function* readRows(
  texts: AsyncGenerator<string>,
  delimiter: string,
  skipped = 0,
): AsyncGenerator<Rows> {
  const window = new TextWindow(texts);
  try {
    for (let length = RUN_LENGTH, ended = false; !ended;) {
      while (!ended && window.unread < length) ended = !(await window.extend(MAX_FEATURE_BYTES));
      const start = window.at;
      const text = window.text.slice(start, start + length);
      const placeAt = window.placeFinder();
      try {
        if (length > RUN_LENGTH) checkRoomToSplit(text, delimiter);
      } catch (error) {
        throw located(error, placeAt(start));
      }
      const { data, errors, meta } = splitRows(text, delimiter, !ended);
      const placeOfRow = (row: number): string => placeAt(start + offsetOfRow(text, data, row));
      const fault = errors.find(({ row = 0 }) => row < data.length);
      if (fault) throw located(badQuotes(fault), placeOfRow(fault.row ?? 0));
      if (data.length === 0 && length >= MAX_FEATURE_BYTES)
        throw located(featureTooLarge(), placeOfRow(0));
      length = data.length === 0 ? 2 * length : Math.max(length / 2, RUN_LENGTH);
      window.at += meta.cursor;
      const first = Math.min(skipped, data.length);
      skipped -= first;
      if (data.length > first)
        yield { rows: data.slice(first), placeOf: (index) => placeOfRow(first + index) };
    }
  } finally {
    await texts.return(undefined);
  }
}

/** Each mark may start a cell, a row or a position of WKT, which is the largest of them. */
function checkRoomToSplit(text: string, delimiter: string): void {
  let marks = 0;
  for (const mark of new Set([delimiter, ',', '\n'])) marks += countIn(text, mark);
  checkRoom(marks * POSITION_HEAP_BYTES, 'reading this row');
}

function offsetOfRow(text: string, rows: string[][], row: number): number {
  let offset = 0;
  for (let lines = row + countLineBreaks(rows.slice(0, row).join()); lines > 0; lines--) {
    offset = text.indexOf('\n', offset) + 1;
  }
  return offset;
}

function badQuotes({ code }: Papa.ParseError): UserError {
  return new UserError(
    code === 'MissingQuotes'
      ? 'a quoted cell is never closed; close it, or check whether the file is cut off'
      : 'a quoted cell has text after its closing quote; close the cell, or double the quotes in it',
  );
}
