/** MBTiles 1.3. Flat and deduplicated files differ only in whether `tiles` is a table or a view. */
import { statSync } from 'node:fs';
import { inflateSync } from 'node:zlib';
import type Database from 'libsql';
import type { ArchiveInfo } from '../../common/archive.js';
import { UserError } from '../../common/errors.js';
import { MAX_ZOOM, type TileAddress } from '../../common/mercator.js';
import { hashOf, MAX_TILE_BYTES, sniffEncoding } from '../../pack.js';
import { isLocked, openReadOnly } from '../../read/sqlite.js';
import { type Archive, replaced, type StoredTile } from '../archive.js';
import { archiveInfoOf, type Metadata } from '../metadata.js';
import { FileRanges } from '../ranges.js';

const MAGIC = 'SQLite format 3\0';
const HEADER_BYTES = 100;
/** The first byte of a zlib stream, in which early tools stored vector tiles. */
const ZLIB_MAGIC = 0x78;
const LOCK_WAIT_MS = 1000;

// Any column may hold text, and the driver aborts the process at text that is not UTF-8.
const TILES_OF_ZOOM = 'SELECT CAST(tile_data AS BLOB) FROM tiles WHERE zoom_level = ?';
const ONE_TILE = `${TILES_OF_ZOOM} AND tile_column = ? AND tile_row = ?`;
const NEXT_TILE = `SELECT tile_column + 0, tile_row + 0 FROM tiles
  WHERE zoom_level = ? AND (tile_column, tile_row) >= (?, ?) ORDER BY tile_column, tile_row LIMIT 1`;

export async function openMbtiles(path: string): Promise<Archive> {
  const file = new FileRanges(path);
  let archive: MbtilesArchive | undefined;
  try {
    archive = new MbtilesArchive(path, file);
    await archive.describe();
    return archive;
  } catch (error) {
    (archive ?? file).close();
    throw explain(error);
  }
}

class MbtilesArchive implements Archive {
  info!: ArchiveInfo;
  readonly version: string;
  readonly bytes: number;
  private readonly database: Database.Database;
  private readonly statements = new Map<string, Database.Statement>();

  constructor(
    path: string,
    private readonly file: FileRanges,
  ) {
    const header = Buffer.from(file.read(0, HEADER_BYTES));
    if (!header.toString('latin1').startsWith(MAGIC))
      throw new UserError('this is not an MBTiles file');
    const log = statSync(`${path}-wal`, { throwIfNoEntry: false });
    const stamp = `${file.stamp} ${log?.size ? log.mtimeMs : ''}`;
    this.version = hashOf(Buffer.concat([header, Buffer.from(stamp)]));
    this.bytes = file.size;
    this.database = openReadOnly(path, header, LOCK_WAIT_MS);
  }

  async describe(): Promise<void> {
    const has = (table: string): boolean =>
      Boolean(this.first(`SELECT 1 FROM sqlite_master WHERE lower(name) = '${table}'`));
    if (!has('tiles')) throw new UserError('this is not an MBTiles file: it has no table "tiles"');
    const query =
      'SELECT CAST(name AS BLOB), CAST(value AS BLOB) FROM metadata WHERE name NOTNULL AND value NOTNULL';
    const rows = has('metadata') ? this.database.prepare(query).raw().all() : [];
    const metadata = Object.fromEntries(
      (rows as ArrayBuffer[][]).map((row) => row.map((text) => Buffer.from(text).toString())),
    ) as Metadata;
    // Stated zooms go stale when tiles are added or removed; the index knows.
    const zooms = Array.from({ length: MAX_ZOOM + 1 }, (_, z) => z).filter((z) =>
      this.first('SELECT 1 FROM tiles WHERE zoom_level = ? LIMIT 1', z),
    );
    const sample = (): StoredTile[] =>
      zooms.flatMap((z) => toTile(this.first(`${TILES_OF_ZOOM} LIMIT 1`, z)) ?? []);
    this.info = await archiveInfoOf(metadata, {
      minzoom: zooms.at(0) ?? 0,
      maxzoom: zooms.at(-1) ?? 0,
      sample: () => Promise.resolve(sample()),
    });
  }

  read({ z, x, y }: TileAddress): Promise<StoredTile | undefined> {
    const data = this.first(ONE_TILE, z, x, rowOf(z, y));
    // SQLite cannot tell that another file was copied over its own.
    if (this.file.hasChanged()) throw replaced();
    return Promise.resolve(toTile(data));
  }

  /** Skips from column to column: given two ranges, SQLite would read each column whole. */
  hasTilesIn({ z, x, y }: TileAddress, zoom: number): Promise<boolean> {
    const side = 2 ** (zoom - z);
    const [end, bottom] = [(x + 1) * side, rowOf(z, y) * side];
    for (let from = x * side; from < end;) {
      const [column, row] = (this.row(NEXT_TILE, [zoom, from, bottom]) ?? [end]) as number[];
      if (column < end && row >= bottom && row < bottom + side) return Promise.resolve(true);
      from = Math.max(row < bottom ? column : column + 1, from + 1);
    }
    return Promise.resolve(false);
  }

  countTiles(): number {
    return this.first('SELECT count(*) FROM tiles') as number;
  }

  close(): void {
    this.statements.clear();
    this.database.close();
    this.file.close();
  }

  /** The first column of the first row. */
  private first(query: string, ...values: number[]): unknown {
    return this.row(query, values)?.[0];
  }

  private row(query: string, values: number[]): unknown[] | undefined {
    try {
      let statement = this.statements.get(query);
      if (!statement) this.statements.set(query, (statement = this.database.prepare(query).raw()));
      return statement.get(values) as unknown[] | undefined;
    } catch (error) {
      // A statement that has failed is not reset.
      this.statements.delete(query);
      throw explain(error);
    }
  }
}

/** Rows count from the south. */
export function rowOf(z: number, y: number): number {
  return 2 ** z - 1 - y;
}

function toTile(data: unknown): StoredTile | undefined {
  if (data === undefined || data === null) return undefined;
  let body = new Uint8Array(data as ArrayBuffer);
  if (body[0] === ZLIB_MAGIC)
    body = new Uint8Array(inflateSync(body, { maxOutputLength: MAX_TILE_BYTES }));
  return { body, encoding: sniffEncoding(body) };
}

function explain(error: unknown): unknown {
  return isLocked(error)
    ? new UserError('another program has locked the archive', 'unavailable')
    : error;
}
