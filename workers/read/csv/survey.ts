import { UserError } from '../../common/errors.js';
import { located } from '../reader.js';
import type { Layout } from './layout.js';
import { COMMA, ColumnSurvey, EITHER, POINT, TEXT, tidyNumber, type Marks } from './numbers.js';
import type { Rows } from './rows.js';

export interface Survey {
  /** For each column: POINT, COMMA or TEXT. */
  marks: Marks[];
  notes: string[];
}

/** A column is numeric only if all its cells are, so the table is read once just to learn that. */
export async function surveyColumns(
  runs: AsyncIterable<Rows>,
  layout: Layout,
  inDegrees: boolean,
): Promise<Survey> {
  const { names, place } = layout;
  const columns = names.map(() => new ColumnSurvey());
  const key = 'geometry' in place ? place.geometry : place.x;
  for await (const run of runs) {
    run.rows.forEach((row, index) => {
      // Totals, footnotes and repeated headers have no place, and no say.
      if (!/[\d０-９]/.test(row[key] ?? '')) return;
      if (row.length > names.length && row.slice(names.length).some((cell) => cell.trim())) {
        throw located(tooManyCells(row.length, layout), run.placeOf(index));
      }
      for (let i = Math.min(row.length, columns.length) - 1; i >= 0; i--) {
        if (columns[i].marks === TEXT || row[i] === '') continue;
        const cell = tidyNumber(row[i]);
        if (cell && columns[i].meet(cell)) columns[i].doubt = { cell, place: run.placeOf(index) };
      }
    });
  }
  return decide(columns, layout, inDegrees);
}

function decide(
  columns: ColumnSurvey[],
  { delimiter, names, place }: Layout,
  inDegrees: boolean,
): Survey {
  const axes = 'x' in place ? [place.x, place.y] : [];
  for (const axis of axes) {
    // No longitude has thousands.
    const { marks, doubt } = columns[axis];
    if (inDegrees && marks === EITHER && doubt)
      columns[axis].marks = doubt.cell.includes(',') ? COMMA : POINT;
  }
  const shownBy = (some: ColumnSurvey[]): Marks =>
    some.reduce((shown, { marks }) => (marks === EITHER ? shown : shown | marks), TEXT);
  // Between commas, "1,2" is a list unless the coordinates are written like that too.
  const isPointFile = delimiter === ',' && !(shownBy(axes.map((axis) => columns[axis])) & COMMA);
  const fileMark = isPointFile ? POINT : shownBy(columns);
  const notes: string[] = [];
  const marks = columns.map(({ marks, doubt }, index) => {
    if (marks !== EITHER) return isPointFile && !axes.includes(index) ? marks & POINT : marks;
    if (!doubt) return POINT;
    if (fileMark === POINT || fileMark === COMMA) return fileMark;
    const fault = `${doubt.place}: "${doubt.cell}" in "${names[index]}" may have decimals or thousands`;
    const mend = 'write the table with one decimal mark and no thousands separators';
    if (axes.includes(index)) throw new UserError(`${fault}; ${mend}`);
    notes.push(`${fault}, so the column is kept as text; ${mend}`);
    return TEXT;
  });
  return { marks, notes };
}

function tooManyCells(count: number, { names, delimiter }: Layout): UserError {
  return new UserError(
    `the row has ${count} cells and the header ${names.length}; put quotes around cells that hold ${JSON.stringify(delimiter)}`,
  );
}
