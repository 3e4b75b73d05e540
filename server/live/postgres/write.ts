import type pg from 'pg';
import {
  type Applied,
  type Condition,
  holds,
  type Outcome,
  type Write,
  type WriteGroup,
} from '../../../workers/common/live/write.js';
import { checkFormat, STATE_CHANNEL, STATE_SCHEMA as S, STORED_FORMAT } from './schema.js';

/** A replica that falls further behind than this reads the whole layer again. */
const HISTORY = `interval '15 minutes'`;

type Counts = Pick<Applied, 'created' | 'updated' | 'deleted' | 'skipped'>;

interface LayerRow {
  id: string;
  version: number;
  removed: boolean;
  lastSerial: number;
  orderBy: string | null;
  historyFrom: number;
  format: number;
}

const LAYER_COLUMNS = `id, version::float8, removed, last_serial::float8 AS "lastSerial",
  order_by AS "orderBy", history_from::float8 AS "historyFrom", ${STORED_FORMAT}`;

/** An acknowledged write must be on disk, and a replica that hangs must not keep the layer locked. */
const SETTINGS = `
  SET LOCAL idle_in_transaction_session_timeout = '10s';
  SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`;

const NOTE_DELETIONS = `noted AS (
  INSERT INTO ${S}.deletions SELECT $1, $2, key, statement_timestamp() FROM gone)`;

/** Takes layer, version, lines and last serial. The database splits the lines: we pass them unread. */
const CHANGE = `
  WITH judged AS MATERIALIZED (
    SELECT written.*, stored.serial, CASE
      WHEN stored.serial IS NULL THEN CASE geojson WHEN '' THEN 'ignored' ELSE 'created' END
      WHEN written.rank < stored.rank THEN 'skipped'
      WHEN geojson = '' THEN 'deleted' ELSE 'updated' END AS fate
    FROM (
      SELECT place, split_part(line, E'\\t', 1) AS key,
        nullif(split_part(line, E'\\t', 2), '')::float8 AS rank, split_part(line, E'\\t', 3) AS geojson
      FROM unnest(string_to_array(convert_from($3, 'UTF8'), E'\\n')) WITH ORDINALITY AS l(line, place)
      WHERE line <> '' OFFSET 0
    ) AS written
    LEFT JOIN LATERAL (
      SELECT serial, rank FROM ${S}.features WHERE layer = $1 AND key = written.key OFFSET 0
    ) AS stored ON true
  ), saved AS (
    INSERT INTO ${S}.features
    SELECT $1, key, coalesce(serial, $4::int8 + count(*) FILTER (WHERE serial IS NULL) OVER (ORDER BY place)),
      $2::int8, rank, statement_timestamp(), geojson
    FROM judged WHERE fate IN ('created', 'updated')
    ON CONFLICT (layer, key) DO UPDATE SET (version, rank, written_at, geojson) =
      (excluded.version, excluded.rank, excluded.written_at, excluded.geojson)
  ), gone AS (
    DELETE FROM ${S}.features
    WHERE layer = $1 AND key = ANY (ARRAY(SELECT key FROM judged WHERE fate = 'deleted'))
    RETURNING key
  ), ${NOTE_DELETIONS}
  SELECT ${['created', 'updated', 'deleted', 'skipped']
    .map((fate) => `count(*) FILTER (WHERE fate = '${fate}')::int AS ${fate}`)
    .join(', ')}
  FROM judged`;

const EXPIRE = `
  WITH gone AS (
    DELETE FROM ${S}.features WHERE layer = $1 AND serial > 0
      AND written_at < statement_timestamp() - $3::float8 * interval '1 millisecond'
    RETURNING key
  ), ${NOTE_DELETIONS}
  SELECT count(*)::int AS deleted FROM gone`;

/** Deletions grow younger with their version, so this reads only those that it removes. */
const FORGET = `
  WITH forgotten AS (
    DELETE FROM ${S}.deletions WHERE layer = $1 AND version < (
      SELECT version FROM ${S}.deletions
      WHERE layer = $1 AND deleted_at > statement_timestamp() - ${HISTORY} ORDER BY version LIMIT 1)
    RETURNING version
  ) SELECT coalesce(max(version), 0)::float8 AS version FROM forgotten`;

/** Applies a group inside a transaction. The layer's row lock makes versions commit in order. */
export async function applyGroup(client: pg.Client, group: WriteGroup): Promise<Outcome[]> {
  const [, row] = await Promise.all([client.query(SETTINGS), lockLayer(client, group)]);
  if (!row) {
    return group.writes.map((write) => ({
      refused: 'condition' in write && !isMetByNothing(write.condition) ? 'condition' : 'no-layer',
    }));
  }
  checkFormat(row.format);
  const layer = new LayerWriter(client, { ...row });
  await layer.rankBy(group.orderBy ?? null);
  const outcomes: Outcome[] = [];
  for (const write of group.writes) outcomes.push(await layer.apply(write));
  await layer.saveIfNot(row);
  return outcomes;
}

function isMetByNothing(condition: Condition | undefined): boolean {
  return !condition || holds(condition, undefined);
}

function mayCreate(write: Write): boolean {
  return write.kind === 'replace' || (write.kind === 'change' && write.create);
}

async function lockLayer(client: pg.Client, group: WriteGroup): Promise<LayerRow | undefined> {
  const lock = `SELECT ${LAYER_COLUMNS} FROM ${S}.layers WHERE name = $1 FOR UPDATE`;
  const [found] = (await client.query<LayerRow>(lock, [group.layer])).rows;
  if (found || !group.writes.some(mayCreate)) return found;
  await client.query(
    `INSERT INTO ${S}.layers (name, version, removed, last_serial, history_from)
     VALUES ($1, 0, true, 0, 0) ON CONFLICT (name) DO NOTHING`,
    [group.layer],
  );
  return lockLayer(client, group);
}

class LayerWriter {
  private hasDeleted = false;

  constructor(
    private readonly client: pg.Client,
    private readonly row: LayerRow,
  ) {}

  async rankBy(orderBy: string | null): Promise<void> {
    if (orderBy === this.row.orderBy) return;
    this.row.orderBy = orderBy;
    await this.run(`UPDATE ${S}.features SET rank = NULL WHERE layer = $1 AND rank IS NOT NULL`);
  }

  async apply(write: Write): Promise<Outcome> {
    const { row } = this;
    if ('condition' in write && !(await this.meets(write.condition))) {
      return { refused: 'condition' };
    }
    if (row.removed && !mayCreate(write)) return { refused: 'no-layer' };

    const createdLayer = row.removed;
    const startsAfresh = createdLayer || write.kind === 'replace' || write.kind === 'remove';
    if (startsAfresh) await this.empty();
    const none = { created: 0, updated: 0, deleted: 0, skipped: 0 };
    const counts = { ...none, ...(await this.change(write)) };
    row.removed = write.kind === 'remove';
    row.lastSerial += counts.created;
    this.hasDeleted ||= counts.deleted > 0;
    if (startsAfresh || counts.created + counts.updated + counts.deleted > 0) row.version++;
    return { version: row.version, createdLayer, ...counts };
  }

  async saveIfNot(before: LayerRow): Promise<void> {
    const { version, removed, lastSerial, orderBy, historyFrom } = this.row;
    if (version === before.version && orderBy === before.orderBy) return;
    const forgotten = this.hasDeleted ? await this.run<{ version: number }>(FORGET) : undefined;
    await this.run(
      `UPDATE ${S}.layers SET (version, removed, last_serial, order_by, history_from) = ($2, $3, $4, $5, $6)
       WHERE id = $1 RETURNING pg_notify('${STATE_CHANNEL}', name)`,
      [version, removed, lastSerial, orderBy, Math.max(historyFrom, forgotten?.version ?? 0)],
    );
  }

  private async meets(condition: Condition | undefined): Promise<boolean> {
    if (!condition || this.row.removed) return isMetByNothing(condition);
    if (condition.key === undefined) return holds(condition, this.row.version);
    const feature = await this.run<{ version: number }>(
      `SELECT version::float8 FROM ${S}.features WHERE layer = $1 AND key = $2`,
      [condition.key],
    );
    return holds(condition, feature?.version);
  }

  private async empty(): Promise<void> {
    await this.run(`DELETE FROM ${S}.features WHERE layer = $1`);
    await this.run(`DELETE FROM ${S}.deletions WHERE layer = $1`);
    this.row.lastSerial = 0;
    this.row.historyFrom = this.row.version + 1;
  }

  private async change(write: Write): Promise<Partial<Counts> | undefined> {
    const version = this.row.version + 1;
    if (write.kind === 'remove') return undefined;
    if (write.kind === 'expire') return this.run(EXPIRE, [version, write.afterMs]);
    return this.run(CHANGE, [version, write.lines, this.row.lastSerial]);
  }

  /** Gives the first row. `$1` is the layer. */
  private async run<Row extends pg.QueryResultRow>(
    text: string,
    values: unknown[] = [],
  ): Promise<Row | undefined> {
    return (await this.client.query<Row>(text, [this.row.id, ...values])).rows[0];
  }
}
