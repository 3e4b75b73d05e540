import type Database from 'libsql';
import { UserError } from '../../common/errors.js';
import { asDamage } from '../bytes.js';
import type { DataFile } from '../file.js';
import { isLocked, openReadOnly } from '../sqlite.js';
import { decodeUtf8 } from '../text.js';

const LOCK_WAIT_MS = 5000;
const ENCODING_AT = 59;
const UTF_16_ENCODINGS = new Map([
  [2, 'utf-16le'],
  [3, 'utf-16be'],
]);

export type Cell = string | number | bigint | null;

/**
 * Somebody else's SQLite file. libsql ends the whole process at text that is not valid UTF-8, and any
 * column may hold text, so every value passes through `plain`, `together` or `binary`.
 */
export class ForeignDatabase {
  private constructor(
    private readonly database: Database.Database,
    private readonly decode: (bytes: Uint8Array) => string,
  ) {}

  static async open(file: DataFile): Promise<ForeignDatabase> {
    let header: Uint8Array = new Uint8Array();
    for await (header of file.chunks()) break;
    const encoding = UTF_16_ENCODINGS.get(header[ENCODING_AT]);
    const utf16 = encoding && new TextDecoder(encoding);
    try {
      const database = openReadOnly(file.path, header, LOCK_WAIT_MS);
      return new ForeignDatabase(database, utf16 ? (bytes) => utf16.decode(bytes) : decodeUtf8);
    } catch (error) {
      throw explain(error);
    }
  }

  /** `values` are SQL expressions, and `rest` is what follows FROM. Binary values become null. */
  select(values: string[], rest: string, ...parameters: string[]): Cell[][] {
    const rows = [...this.rows(values.map(plain), rest, parameters)];
    return rows.map((row) => row.map((value) => this.toCell(value)));
  }

  *rows(safeValues: string[], rest: string, parameters: string[] = []): Generator<unknown[]> {
    try {
      const named = safeValues.map((value, index) => `${value} AS c${index}`);
      const statement = this.database.prepare(`SELECT ${named.join()} FROM ${rest}`);
      yield* statement.raw().safeIntegers().iterate(parameters) as Iterable<unknown[]>;
    } catch (error) {
      throw explain(error);
    }
  }

  /** For a value that was selected with `plain` or `together`. */
  toCell(value: unknown): Cell {
    return value instanceof Uint8Array ? this.decode(value) : (value as Cell);
  }

  close(): void {
    this.database.close();
  }
}

export function plain(value: string): string {
  return `CASE typeof(${value}) WHEN 'text' THEN CAST(${value} AS BLOB) WHEN 'blob' THEN NULL ELSE ${value} END`;
}

/** Many texts in one value, a JSON array: a buffer for each would cost more than all else. */
export function together(values: string[]): string {
  const texts = values.map((value) => `CASE WHEN typeof(${value}) <> 'blob' THEN ${value} END`);
  return binary(`json_array(${texts.join()})`);
}

export function binary(value: string): string {
  return `CAST(${value} AS BLOB)`;
}

export function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

function explain(error: unknown): unknown {
  if (isLocked(error)) {
    return new UserError('another program has locked the GeoPackage; save or close it there');
  }
  return asDamage(error, 'the GeoPackage');
}
