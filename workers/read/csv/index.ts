import { UserError } from '../../common/errors.js';
import { setProperty, type Properties } from '../columns.js';
import { isProjected } from '../crs/resolve.js';
import type { DataFile } from '../file.js';
import { parseWkb } from '../geometry/wkb.js';
import { looksLikeWkt, parseWkt } from '../geometry/wkt.js';
import {
  located,
  type Batch,
  type LayerReader,
  type RawFeature,
  type ReadOptions,
} from '../reader.js';
import { decodeText, type Chunks } from '../text.js';
import { findLayout, HEX_WKB, type Layout } from './layout.js';
import { readCoordinate, readNumber, TEXT, tidyNumber, type Marks } from './numbers.js';
import { readPrjBeside } from './prj.js';
import { readRows, withPlainLineBreaks, type Rows } from './rows.js';
import { surveyColumns } from './survey.js';
import { CoordinateSums } from './totals.js';

const HEAD_LENGTH = 128 * 1024;

export async function openLayer(file: DataFile, options: ReadOptions): Promise<LayerReader> {
  // The table is read twice.
  file.passes = 2;
  const crs = await readPrjBeside(file.path);
  const layer = await openTable(() => file.chunks(), { ...options, crs: crs ?? options.crs });
  return { ...layer, crs };
}

export async function openTable(chunks: () => Chunks, options: ReadOptions): Promise<LayerReader> {
  const texts = (): AsyncGenerator<string> =>
    withPlainLineBreaks(decodeText(chunks(), options.encoding));
  let head = '';
  for await (const text of texts()) if ((head += text).length >= HEAD_LENGTH) break;
  const layout = findLayout(head.slice(0, HEAD_LENGTH), options);
  const { place, names } = layout;
  const runs = (): AsyncGenerator<Rows> => readRows(texts(), layout.delimiter, layout.skipped);
  const crs = options.forcedCrs ?? options.crs;
  const isNamedDegrees = 'x' in place && place.isNamedDegrees;
  const inDegrees = isNamedDegrees || crs === undefined || !isProjected(crs);
  const { marks, notes } = await surveyColumns(runs(), layout, inDegrees);
  const used = 'x' in place ? [place.x, place.y] : [place.geometry];
  const columns = [...names.keys()].filter((column) => !used.includes(column));
  return {
    notes,
    isNamedDegrees,
    fields: columns.map((column) => names[column]),
    async *batches() {
      let unplaced: string | undefined;
      let hasPlace = false;
      const sums = new CoordinateSums();
      for await (const run of runs()) {
        const batch = toBatch(run, layout, marks, columns, sums);
        hasPlace ||= batch.features.some(({ geometry }) => geometry !== undefined);
        if (!hasPlace && batch.features.length > 0) unplaced ??= batch.placeOf(0);
        yield batch;
      }
      if (hasPlace || unplaced === undefined) return;
      const given = used.map((column) => `"${names[column]}"`).join(' and ');
      throw new UserError(
        `${unplaced}: neither this row nor any other has coordinates in ${given}; correct them, or name other columns with the settings "x" and "y"`,
      );
    },
  };
}

function toBatch(
  run: Rows,
  { names, place }: Layout,
  marks: Marks[],
  columns: number[],
  sums: CoordinateSums,
): Batch {
  const features: RawFeature[] = [];
  const indexes: number[] = [];
  const coordinate = (row: string[], column: number): number => {
    const cell = tidyNumber(row[column]);
    const value =
      marks[column] !== TEXT && /\d/.test(cell) ? Number(readNumber(cell, marks[column])) : NaN;
    return Number.isNaN(value) ? readCoordinate(cell) : value;
  };
  run.rows.forEach((row, index) => {
    const properties: Properties = {};
    const feature: RawFeature = { properties, geometry: undefined };
    if ('x' in place) {
      const [x, y] = [coordinate(row, place.x), coordinate(row, place.y)];
      if (Number.isFinite(x + y) && !sums.isTotal(x, y, row)) {
        feature.geometry = { type: 'Point', coordinates: [x, y] };
      }
    } else {
      try {
        readGeometry(row[place.geometry]?.trim() ?? '', feature);
      } catch (error) {
        throw located(error, run.placeOf(index));
      }
    }
    if (feature.geometry === undefined && !row.some((cell) => cell.trim())) return;
    for (const column of columns) {
      const cell = row[column]?.trim();
      if (cell)
        setProperty(
          properties,
          names[column],
          marks[column] === TEXT ? cell : readNumber(tidyNumber(cell), marks[column]),
        );
    }
    features.push(feature);
    indexes.push(index);
  });
  return { features, placeOf: (index) => run.placeOf(indexes[index]) };
}

/** Leaves the geometry undefined for a cell such as "NULL", which holds none and does not try to. */
function readGeometry(cell: string, feature: RawFeature): void {
  const onSrid = (srid: number): void => {
    if (srid > 0) feature.declaredCrs = `EPSG:${srid}`;
  };
  if (HEX_WKB.test(cell))
    feature.geometry = parseWkb(Buffer.from(cell.replace('\\x', ''), 'hex'), onSrid);
  else if (cell.includes('(') || looksLikeWkt(cell)) feature.geometry = parseWkt(cell, onSrid);
}
