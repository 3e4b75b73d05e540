import pg from 'pg';
import type { Changes, Lines } from '../../../workers/common/live/write.js';
import { checkFormat, STATE_SCHEMA as S, STORED_FORMAT } from './schema.js';

const CHUNK_CHARACTERS = 2 ** 20;

const line = (...columns: string[]): string => `concat_ws(E'\\t', ${columns.join()}) || E'\\n'`;
const FEATURE_LINES = `SELECT ${line('key', 'serial', 'version', 'geojson')} FROM ${S}.features`;
const DELETION_LINES = `SELECT ${line('key', '0', 'version', `''`)} FROM ${S}.deletions`;

/**
 * Differs after a restart, and so after a failover or a restore, when versions that a replica has
 * seen may have been lost and given out again.
 */
export const EPOCH = `extract(epoch FROM pg_postmaster_start_time())::text AS epoch`;

/** Where a reader stands. */
export interface Position {
  version: number;
  epoch: string;
}

export type Reading = Changes & Position;

interface LayerRow extends Position {
  id: string | null;
  exists: boolean;
  historyFrom: number;
  format: number;
}

/** The whole layer. Like `readChanges`, it needs a transaction that keeps one snapshot. */
export async function readWhole(client: pg.Client, layer: string): Promise<Reading> {
  const { id, version, exists, epoch } = await findLayer(client, layer);
  const chunks = await readLines(client, `${FEATURE_LINES} WHERE layer = $1`, [id]);
  return { version, exists, epoch, whole: true, chunks };
}

/** What changed after `since`, if that is known. */
export async function readChanges(
  client: pg.Client,
  layer: string,
  since: Position,
): Promise<Reading | undefined> {
  const { id, version, exists, epoch, historyFrom } = await findLayer(client, layer);
  const isKnown = since.version >= historyFrom && since.version <= version;
  if (!isKnown || epoch !== since.epoch) return undefined;
  const newer = 'WHERE layer = $1 AND version > $2';
  const text = `${FEATURE_LINES} ${newer} UNION ALL ${DELETION_LINES} ${newer}`;
  const chunks = since.version < version ? await readLines(client, text, [id, since.version]) : [];
  return { version, exists, epoch, whole: false, chunks };
}

export async function readFeatures(
  client: pg.Client,
  layer: string,
  keys: readonly string[],
): Promise<Lines> {
  const { id } = await findLayer(client, layer);
  const text = `${FEATURE_LINES} WHERE layer = $1 AND key = ANY ($2)`;
  // PostgreSQL refuses a NUL in text, and no key holds one.
  const possible = keys.filter((key) => !key.includes('\0'));
  return Buffer.concat(await readLines(client, text, [id, possible]));
}

async function findLayer(client: pg.Client, layer: string): Promise<LayerRow> {
  const { rows } = await client.query<LayerRow>(
    `SELECT id, coalesce(version, 0)::float8 AS version, removed IS FALSE AS exists,
       coalesce(history_from, 0)::float8 AS "historyFrom", ${EPOCH}, ${STORED_FORMAT}
     FROM (SELECT) AS once LEFT JOIN ${S}.layers ON name = $1`,
    [layer],
  );
  checkFormat(rows[0].format);
  return rows[0];
}

/** Gathers rows as they arrive, so that no large layer holds up the thread or fills its heap. */
function readLines(client: pg.Client, text: string, values: unknown[]): Promise<Lines[]> {
  const chunks: Lines[] = [];
  let pending = '';
  return new Promise((resolve, reject) => {
    const config: pg.QueryArrayConfig = { text, values, rowMode: 'array' };
    const query = client.query(new pg.Query<[string]>(config));
    query.on('row', ([row]) => {
      pending += row;
      if (pending.length < CHUNK_CHARACTERS) return;
      // Shared memory goes on to another thread without a copy.
      const chunk = Buffer.from(new SharedArrayBuffer(Buffer.byteLength(pending)));
      chunk.write(pending);
      chunks.push(chunk);
      pending = '';
    });
    query.on('end', () => resolve([...chunks, new TextEncoder().encode(pending)]));
    query.on('error', reject);
  });
}
