/**
 * The stored format, as docs/live-storage.md documents it. Every later release must open what this
 * one wrote: a change needs a higher version, a migration, and a new sample in test/samples/.
 */
export const FORMAT_VERSION = 1;

/** "Tlwr" */
export const APPLICATION_ID = 0x546c7772;

export const DATABASE_FILE = 'live.sqlite';
export const LOCK_FILE = 'live.lock';

export const SCHEMA = `
  CREATE TABLE layers (
    id          INTEGER PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    version     INTEGER NOT NULL,
    removed     INTEGER NOT NULL,
    last_serial INTEGER NOT NULL,
    order_by    TEXT
  ) STRICT;

  CREATE TABLE features (
    layer      INTEGER NOT NULL,
    key        TEXT NOT NULL,
    serial     INTEGER NOT NULL,
    version    INTEGER NOT NULL,
    rank       REAL,
    written_at INTEGER NOT NULL,
    geojson    TEXT NOT NULL
  ) STRICT;

  CREATE UNIQUE INDEX features_by_key ON features (layer, key);

  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT_VERSION};
`;
