/** Writes MBTiles 1.3, in the deduplicated schema that other tools know as `map` and `images`. */
import Database from 'libsql';
import type { ArchiveInfo } from '../../common/archive.js';
import { MVT_TYPE } from '../../common/tile.js';
import { FORMATS } from '../metadata.js';
import type { ArchiveWriter, Run } from '../writer.js';
import { rowOf } from './read.js';

/** "MPBX". */
const APPLICATION_ID = 0x4d504258;
/** A call into the driver costs more than a row does. */
const ROWS_AT_ONCE = 128;
const MAX_WAITING_BYTES = 2 ** 22;

// The file is thrown away if anything fails, so it needs no journal.
const SCHEMA = `
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA journal_mode = OFF;
  PRAGMA synchronous = OFF;
  PRAGMA cache_size = -32768;
  BEGIN;
  CREATE TABLE metadata (name TEXT NOT NULL PRIMARY KEY, value TEXT);
  CREATE TABLE images (tile_id INTEGER PRIMARY KEY, tile_data BLOB);
  CREATE TABLE map (
    zoom_level INTEGER NOT NULL, tile_column INTEGER NOT NULL, tile_row INTEGER NOT NULL,
    tile_id INTEGER NOT NULL, PRIMARY KEY (zoom_level, tile_column, tile_row)
  ) WITHOUT ROWID;
  CREATE VIEW tiles AS
    SELECT zoom_level, tile_column, tile_row, tile_data FROM map JOIN images USING (tile_id);`;

const INSERT_SQUARE = `
  WITH RECURSIVE steps (step) AS (SELECT 0 UNION ALL SELECT step + 1 FROM steps WHERE step + 1 < ?5)
  INSERT INTO map SELECT ?1, ?2 + across.step, ?3 + up.step, ?4 FROM steps across CROSS JOIN steps up`;

export class MbtilesWriter implements ArchiveWriter {
  private readonly database: Database.Database;
  private readonly images: Rows;
  private readonly map: Rows;
  private readonly insertSquare: Database.Statement;
  private contents = 0;
  private waitingBytes = 0;

  constructor(path: string) {
    this.database = new Database(path);
    this.database.exec(SCHEMA);
    this.images = new Rows(this.database, 'images', 2);
    this.map = new Rows(this.database, 'map', 4);
    this.insertSquare = this.database.prepare(INSERT_SQUARE);
  }

  store(bytes: Uint8Array): number {
    this.images.add(++this.contents, Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
    if ((this.waitingBytes += bytes.length) > MAX_WAITING_BYTES) {
      this.images.flush();
      this.waitingBytes = 0;
    }
    return this.contents;
  }

  place({ zoom, x, y, side }: Run, content: number): void {
    const row = rowOf(zoom, y + side - 1);
    if (side === 1) this.map.add(zoom, x, row, content);
    else this.insertSquare.run([zoom, x, row, content, side]);
  }

  finish({
    contentType,
    metadata,
    layers,
    bounds,
    center,
    minzoom,
    maxzoom,
    attribution,
  }: ArchiveInfo): void {
    const { database } = this;
    const json = contentType === MVT_TYPE ? { vector_layers: layers } : undefined;
    const format = FORMATS.get(contentType);
    const all = {
      ...metadata,
      format,
      minzoom,
      maxzoom,
      bounds: bounds.join(),
      center: center?.join(),
      attribution,
      json,
    };
    const rows = new Rows(database, 'metadata', 2);
    for (const [name, value] of Object.entries(all)) {
      if (value !== undefined)
        rows.add(name, typeof value === 'string' ? value : JSON.stringify(value));
    }
    for (const table of [rows, this.images, this.map]) table.flush();
    database.exec('COMMIT');
    database.close();
  }
}

/** Inserts many rows with each statement. */
class Rows {
  private values: unknown[] = [];
  private readonly full: Database.Statement;

  constructor(
    private readonly database: Database.Database,
    private readonly table: string,
    private readonly columns: number,
  ) {
    this.full = this.prepare(ROWS_AT_ONCE);
  }

  add(...row: unknown[]): void {
    if (this.values.push(...row) === ROWS_AT_ONCE * this.columns) this.flush();
  }

  flush(): void {
    const count = this.values.length / this.columns;
    if (count > 0) (count === ROWS_AT_ONCE ? this.full : this.prepare(count)).run(this.values);
    this.values = [];
  }

  private prepare(count: number): Database.Statement {
    const row = `(${Array(this.columns).fill('?').join()})`;
    return this.database.prepare(
      `INSERT INTO ${this.table} VALUES ${Array(count).fill(row).join()}`,
    );
  }
}
