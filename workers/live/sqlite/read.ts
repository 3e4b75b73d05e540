import type { Changes, Lines } from '../../common/live/write.js';
import { encodeLines, shared } from '../lines.js';
import type { Connection } from './connection.js';

const CHUNK_CHARACTERS = 2 ** 22;

/** Joined by SQLite, as the binding's cost is by the column. */
const LINE = `key || char(9) || serial || char(9) || version || char(9) || geojson`;

export function layerNames(connection: Connection): string[] {
  const rows = connection.rows<[string]>('SELECT name FROM layers WHERE NOT removed ORDER BY name');
  return Array.from(rows, ([name]) => name);
}

export function readLayer(connection: Connection, name: string): Changes {
  return connection.transaction('DEFERRED', () => {
    const [id, version, removed] = connection.row<number[]>(
      'SELECT id, version, removed FROM layers WHERE name = ?',
      [name],
    ) ?? [0, 0, 1];
    const rows = connection.rows<[string]>(`SELECT ${LINE} FROM features WHERE layer = ?`, [id]);
    return { version, exists: !removed, whole: true, chunks: [...inChunks(rows)] };
  });
}

export function readFeatures(connection: Connection, name: string, keys: readonly string[]): Lines {
  const rows = connection.rows<[string]>(
    `SELECT ${LINE} FROM features
     WHERE layer = (SELECT id FROM layers WHERE name = ?)
       AND key IN (SELECT value FROM json_each(?))`,
    [name, JSON.stringify(keys)],
  );
  return encodeLines(Array.from(rows, ([line]) => line));
}

function* inChunks(rows: Iterable<[string]>): Generator<Lines> {
  let lines: string[] = [];
  let characters = 0;
  for (const [line] of rows) {
    lines.push(line);
    characters += line.length;
    if (characters < CHUNK_CHARACTERS) continue;
    yield shared(encodeLines(lines));
    lines = [];
    characters = 0;
  }
  if (lines.length > 0) yield shared(encodeLines(lines));
}
