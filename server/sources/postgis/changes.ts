import type { Logger } from 'pino';
import type { Job } from '../../pools/job.js';
import { Listener } from '../../postgres/listener.js';
import { quoteName, type Sql, sql } from '../../postgres/sql.js';
import type { Postgis } from './connection.js';

const CHANNEL = 'tilewright';
const TRIGGER = 'tilewright_notify';

/** How well changes to a source's tables can be seen just now. */
export interface Following {
  /** Each has our trigger, and we are listening. */
  readonly isNotified: boolean;
  /** The server counts the writes to each, which shows them some seconds later. */
  readonly isCounted: boolean;
}

export interface Follower {
  readonly name: string;
  following: Following | undefined;
  onChange(): void;
  /** Notifications may have been lost. */
  onGap(): void;
}

interface Watched {
  given: string;
  schema: string;
  name: string;
  takesTriggers: boolean;
  hasTrigger: boolean;
  isCounted: boolean;
  counters: string;
}

/** TRUNCATE and REFRESH move no counter, but they change the table's file. */
function watchedQuery(tables: string[]): Sql {
  return sql`
    SELECT given, nspname AS schema, relname AS name, relkind IN ('r', 'p') AS "takesTriggers",
      EXISTS (
        SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgname = ${TRIGGER} AND tgenabled <> 'D'
      ) AS "hasTrigger",
      relkind IN ('r', 'p', 'm') AND current_setting('track_counts')::boolean
        AND NOT pg_is_in_recovery() AS "isCounted",
      (SELECT md5(string_agg(concat_ws(' ', pg_relation_filenode(part),
          pg_stat_get_tuples_inserted(part), pg_stat_get_tuples_updated(part),
          pg_stat_get_tuples_deleted(part)), ',' ORDER BY part))
        FROM (
          WITH RECURSIVE parts(part) AS (
            SELECT c.oid UNION SELECT inhrelid FROM pg_inherits JOIN parts ON inhparent = part
          ) TABLE parts
        ) AS parts) AS counters
    FROM unnest(${tables}::text[]) AS given
    JOIN (pg_class c JOIN pg_namespace n ON n.oid = relnamespace)
      ON given = nspname || '.' || relname OR (given = relname AND pg_table_is_visible(c.oid))`;
}

function triggerSql(schema: string, table: string): string {
  const procedure = quoteName(schema, TRIGGER);
  return (
    `CREATE OR REPLACE FUNCTION ${procedure}() RETURNS trigger LANGUAGE plpgsql AS ` +
    `$$ BEGIN PERFORM pg_notify('${CHANNEL}', TG_TABLE_SCHEMA || '.' || TG_TABLE_NAME); RETURN NULL; END $$; ` +
    `CREATE TRIGGER ${TRIGGER} AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ` +
    `ON ${quoteName(schema, table)} FOR EACH STATEMENT EXECUTE FUNCTION ${procedure}();`
  );
}

/**
 * Tells sources when their tables change. A notification is the quick way; as a pooler or a lost
 * connection can swallow one, the server's write counters are polled too.
 */
export class Changes {
  private readonly followers = new Map<Follower, string[]>();
  private readonly told = new Set<string>();
  private watched = new Map<string, Watched>();
  private listener: Listener | undefined;

  constructor(
    private readonly postgis: Postgis,
    private readonly log: Logger,
    private readonly closing: AbortSignal,
  ) {}

  /** Tables are named as `schema.table`, or plainly if the search path finds them. */
  follow(follower: Follower, tables: string[]): void {
    this.followers.set(follower, tables);
    this.listener ??= new Listener(
      this.postgis.database.target,
      CHANNEL,
      {
        onNotify: (payload) => this.notify(payload),
        onListening: () => this.followers.forEach((_, it) => it.onGap()),
      },
      this.closing,
    );
  }

  async poll(job: Job): Promise<void> {
    const { listener, watched: before } = this;
    if (!listener) return;
    const names = [...new Set([...this.followers.values()].flat())];
    const rows = await this.postgis.rows<Watched>(watchedQuery(names), job);
    this.watched = new Map(rows.map((row) => [row.given, row]));
    for (const [follower, tables] of this.followers) {
      const now = tables.map((table) => this.watched.get(table));
      const hasTriggers = now.length > 0 && now.every((it) => it?.hasTrigger);
      const isKnown = follower.following !== undefined;
      follower.following = {
        get isNotified() {
          return hasTriggers && listener.isListening;
        },
        isCounted: now.length > 0 && now.every((it) => it?.isCounted),
      };
      const hasChanged = tables.some(
        (table, i) => before.get(table)?.counters !== now[i]?.counters,
      );
      if (isKnown && hasChanged) follower.onChange();
      tables.forEach((table, i) => this.advise(follower, table, now[i]));
    }
  }

  /** The payload names a table or a source; an empty one stands for all. */
  private notify(payload: string): void {
    const isMeant = (table: string): boolean => {
      const { schema, name } = this.watched.get(table) ?? {};
      return [table, name, `${schema}.${name}`].includes(payload);
    };
    for (const [follower, tables] of this.followers) {
      if (payload === '' || payload === follower.name || tables.some(isMeant)) follower.onChange();
    }
  }

  private advise({ name: source }: Follower, table: string, found: Watched | undefined): void {
    if (this.told.has(table) || (found && (found.hasTrigger || !found.takesTriggers))) return;
    this.told.add(table);
    if (!found) return this.log.warn({ source }, `${source}: notify names no table "${table}"`);
    const statement = triggerSql(found.schema, found.name);
    this.log.warn(
      { source, sql: statement },
      `${source}: to have changes to ${table} reported at once, run: ${statement}`,
    );
  }
}
