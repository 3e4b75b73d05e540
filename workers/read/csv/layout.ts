import { UserError } from '../../common/errors.js';
import { distinctNames } from '../columns.js';
import { isProjected } from '../crs/resolve.js';
import { looksLikeWkt } from '../geometry/wkt.js';
import type { ReadOptions } from '../reader.js';
import { splitRows } from './rows.js';

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_TITLE_ROWS = 50;
const SAMPLE_ROWS = 200;

/** WKB in hexadecimal, as PostGIS writes it into CSV. */
export const HEX_WKB = /^(?:\\x)?(?:00[0-9a-f]{8}|01[0-9a-f]{4}00[02468ace]0)[0-9a-f]{8}/i;
const GEOMETRY_NAME = /^(wkt|(the |wkb |wkt )?geom(etry)?( wkt)?|geog(raphy)?)$/;

/** The names of x and of y, from the most telling to the least. The first pair means degrees. */
const AXIS_NAMES: [RegExp, RegExp][] = [
  [
    /\b(longitude|long|lon|lng|longitud|longitudine|langengrad|laengengrad)\b/,
    /\b(latitude|lat|latitud|latitudine|breitengrad)\b/,
  ],
  [/\b(x|xcoord)\b/, /\b(y|ycoord)\b/],
  [/\b(eastings?|rechtswert)\b/, /\b(northings?|hochwert)\b/],
];
/** Words that say nothing of whose coordinate it is. */
const FILLER = /\b(coord(inate)?s?|decimal|deg(rees?)?|dd|wgs ?(84)?|in|m|[enws])\b/g;

export type Place = { geometry: number } | { x: number; y: number; isNamedDegrees: boolean };

export interface Layout {
  delimiter: string;
  /** How many rows stand before the data: the header, and any title above it. */
  skipped: number;
  names: string[];
  place: Place;
}

/** The header is the first row that names a place, and the delimiter is whichever shows it. */
export function findLayout(head: string, options: ReadOptions): Layout {
  if ((options.x === undefined) !== (options.y === undefined)) {
    throw new UserError('the settings "x" and "y" go together; give both');
  }
  const tables = DELIMITERS.map((delimiter) => ({
    delimiter,
    rows: splitRows(head, delimiter, false).data.slice(0, MAX_TITLE_ROWS + SAMPLE_ROWS),
  }));
  for (let row = 0; row < MAX_TITLE_ROWS; row++) {
    // A lone geometry column shows with any delimiter, so the one that gives most columns is first.
    tables.sort((a, b) => (b.rows.at(row)?.length ?? 0) - (a.rows.at(row)?.length ?? 0));
    for (const { delimiter, rows } of tables) {
      const header = rows.at(row)?.map((cell) => cell.replace(/\s+/g, ' ').trim());
      const place = header && findPlace(header, rows.slice(row + 1), options);
      if (!place) continue;
      return { delimiter, skipped: row + 1, names: distinctNames(header), place };
    }
  }
  throw noPlace(
    tables.flatMap(({ rows }) => rows.slice(0, 5)),
    options,
  );
}

function findPlace(header: string[], sample: string[][], options: ReadOptions): Place | undefined {
  const words = header.map(toWords);
  const columnOf = (name: string): number =>
    header.includes(name) ? header.indexOf(name) : words.indexOf(toWords(name));
  if (options.geometry !== undefined) {
    const geometry = columnOf(options.geometry);
    return geometry < 0 ? undefined : { geometry };
  }
  if (options.x !== undefined && options.y !== undefined) {
    const [x, y] = [columnOf(options.x), columnOf(options.y)];
    return x < 0 || y < 0 ? undefined : { x, y, isNamedDegrees: AXIS_NAMES[0][0].test(words[x]) };
  }
  if (header.some(isGeometry)) return undefined;
  return findGeometry(header, words, sample) ?? findPair(header, words, sample, options);
}

function isGeometry(cell: string): boolean {
  return looksLikeWkt(cell) || HEX_WKB.test(cell);
}

function findGeometry(header: string[], words: string[], sample: string[][]): Place | undefined {
  const found = [...header.keys()].filter((column) => {
    if (!header[column]) return false;
    const cells = sample.map((row) => row.at(column)?.trim() ?? '').filter(Boolean);
    if (cells.length === 0) return words[column] === 'wkt';
    return GEOMETRY_NAME.test(words[column]) ? cells.some(isGeometry) : isGeometry(cells[0]);
  });
  const named = found.filter((column) => GEOMETRY_NAME.test(words[column]));
  const best = named.length > 0 ? named : found;
  if (best.length < 2) return best.length > 0 ? { geometry: best[0] } : undefined;
  const choices = best.map((column) => `"${header[column]}"`).join(', ');
  throw new UserError(
    `several columns hold geometry (${choices}); choose one with the setting "geometry"`,
  );
}

function findPair(
  header: string[],
  words: string[],
  sample: string[][],
  options: ReadOptions,
): Place | undefined {
  const crs = options.forcedCrs ?? options.crs;
  const pairs = AXIS_NAMES.flatMap(([xName, yName], kind) => {
    const ownerOf = (column: number, name: RegExp): string =>
      words[column].replace(name, '').replace(FILLER, '').replace(/ +/g, ' ').trim();
    // Beyond two pairs of one kind it is ambiguous anyway.
    const columns = (name: RegExp): number[] =>
      [...words.keys()].filter((i) => name.test(words[i])).slice(0, 100);
    const ys = columns(yName);
    return columns(xName).flatMap((x) =>
      ys
        .filter((y) => y !== x && ownerOf(y, yName) === ownerOf(x, xName))
        .map((y) => ({
          x,
          y,
          isNamedDegrees: kind === 0,
          kind,
          hasOwner: ownerOf(x, xName) !== '',
        })),
    );
  });
  if (pairs.length === 0) return undefined;
  const wantsDegrees = crs === undefined || !isProjected(crs);
  const rankOf = ({ x, kind, hasOwner, isNamedDegrees }: (typeof pairs)[number]): number =>
    (sample.some((row) => /[\d０-９]/.test(row.at(x) ?? '')) ? 0 : 100) +
    (isNamedDegrees === wantsDegrees ? 0 : 20) +
    (hasOwner ? 10 : 0) +
    kind;
  const top = Math.min(...pairs.map(rankOf));
  const best = pairs.filter((pair) => rankOf(pair) === top);
  if (best.length === 1) return best[0];
  const choices = best.slice(0, 4).map(({ x, y }) => `"${header[x]}" and "${header[y]}"`);
  throw new UserError(
    `several pairs of columns could be the coordinates (${choices.join(', or ')}); choose with the settings "x" and "y"`,
  );
}

/** "decimalLatitude (°)" and "DECIMAL_LATITUDE" both become "decimal latitude". */
function toWords(name: string): string {
  const plain = name.slice(0, 200).normalize('NFKD').replace(/\p{M}/gu, '');
  const split = plain.replace(/(\p{Ll})(\p{Lu})|(\p{L})(\d)/gu, '$1$3 $2$4');
  return split
    .toLowerCase()
    .replace(/[^\p{L}\d]+/gu, ' ')
    .trim();
}

function noPlace(rows: string[][], { x, y, geometry }: ReadOptions): UserError {
  const widest = rows
    .map((row) => row.filter((cell) => cell.trim()))
    .sort((a, b) => b.length - a.length);
  if (!widest.at(0)?.length) return new UserError('it is empty; expected a table with a header');
  const header = widest[0]
    .slice(0, 20)
    .map((cell) => cell.trim().slice(0, 40))
    .join(', ');
  if (header.includes('\0')) {
    return new UserError('the text is not valid UTF-8; save it as UTF-8, or try --encoding utf-16');
  }
  const found = `the header seems to be ${JSON.stringify(header)}`;
  if (geometry !== undefined) return new UserError(`there is no column "${geometry}"; ${found}`);
  if (x !== undefined) return new UserError(`there are no columns "${x}" and "${y}"; ${found}`);
  return new UserError(
    `no columns of coordinates (longitude and latitude) or WKT were found; ${found}; name them with the settings "x" and "y", or "geometry"`,
  );
}
