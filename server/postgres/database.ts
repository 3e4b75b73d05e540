import type pg from 'pg';
import {
  connect,
  disconnect,
  LOCAL_SETTINGS,
  type Target,
} from '../../workers/common/postgres/connect.js';
import { DatabaseUnavailable, explain, isPassing } from '../../workers/common/postgres/errors.js';
import { Scheduler } from '../pools/index.js';
import { AbandonedError, type Job } from '../pools/job.js';
import type { SchedulerOptions } from '../pools/scheduler.js';
import { cancelQuery } from './cancel.js';
import type { Sql } from './sql.js';

/** A cancel costs two new connections, so a query younger than this is left to finish. */
const CANCEL_AFTER_MS = 200;
/** How long the server has to report a timeout or a cancel before we hang up on it. */
const GRACE_MS = 1000;
/** After a failure to connect, requests fail at once for this long. */
const RECONNECT_MS = 200;

export interface DatabaseOptions extends SchedulerOptions {
  timeoutMs: number;
}

export interface Transaction {
  /** What follows BEGIN. */
  mode: string;
  /** Statements to run first. */
  prelude?: string;
  timeoutMs?: number;
}

/**
 * A fixed number of connections behind the fair, bounded queue. Nothing is kept in a session, so a
 * pooler in transaction mode may stand between.
 */
export class Database {
  readonly scheduler: Scheduler;
  private readonly open = new Set<pg.Client>();
  private readonly idle: pg.Client[] = [];
  private readonly running = new Set<pg.Client>();
  private outage: { error: Error; until: number } | undefined;

  constructor(
    readonly target: Target,
    readonly options: DatabaseOptions,
  ) {
    this.scheduler = new Scheduler(options);
  }

  /** Runs one statement in a read-only transaction, in one round trip. */
  async read<Row extends pg.QueryResultRow>(
    query: Sql,
    job: Job,
    options?: Omit<Transaction, 'mode'>,
  ): Promise<pg.QueryResult<Row>> {
    const statement = query.toStatement();
    const transaction = { ...options, mode: 'READ ONLY' };
    return this.use(transaction, job, async (client) => {
      const { stream } = client.connection;
      stream.cork();
      const steps = [
        client.query(this.begin(transaction)),
        // The extended protocol takes one statement only, so none can leave the transaction.
        client.query<Row>({ ...statement, queryMode: 'extended' } as pg.QueryConfig),
        client.query('ROLLBACK'),
      ] as const;
      stream.uncork();
      await Promise.allSettled(steps);
      return (await Promise.all(steps))[1];
    });
  }

  /** Runs `work` in a transaction, which commits unless it throws. */
  transaction<Result>(
    transaction: Transaction,
    job: Job,
    work: (client: pg.Client) => Promise<Result>,
  ): Promise<Result> {
    return this.use(transaction, job, async (client) => {
      try {
        await client.query(this.begin(transaction));
        const result = await work(client);
        await client.query('COMMIT');
        return result;
      } catch (error) {
        this.discard(client);
        throw error;
      }
    });
  }

  close(): void {
    const error = new DatabaseUnavailable('the server is shutting down', 'closed');
    this.outage = { error, until: Infinity };
    this.running.forEach(cancelQuery);
    this.open.forEach((client) => this.discard(client));
  }

  private begin({ mode, prelude = '', timeoutMs = this.options.timeoutMs }: Transaction): string {
    return `BEGIN ${mode}; SET LOCAL statement_timeout = ${timeoutMs}; ${LOCAL_SETTINGS} ${prelude}`;
  }

  private use<Result>(
    { timeoutMs = this.options.timeoutMs }: Transaction,
    job: Job,
    work: (client: pg.Client) => Promise<Result>,
  ): Promise<Result> {
    return this.scheduler.run(job, async () => {
      const client = this.idle.pop() ?? (await this.connect());
      const stopWatching = this.watch(client, job, timeoutMs);
      try {
        return await work(client);
      } catch (error) {
        const failure = explain(error);
        if (isPassing(failure)) this.discard(client);
        throw job.abandoned ? new AbandonedError() : failure;
      } finally {
        stopWatching();
        if (this.open.has(client)) this.idle.push(client);
      }
    });
  }

  /** Cancels the work if its clients leave, and hangs up if the server falls silent. */
  private watch(client: pg.Client, job: Job, timeoutMs: number): () => void {
    const started = performance.now();
    const hangUp = (): void => this.discard(client);
    const timers = [setTimeout(hangUp, timeoutMs + GRACE_MS)];
    let isOver = false;
    let isCancelled = false;
    const cancel = (): void => {
      isCancelled = true;
      cancelQuery(client);
      timers.push(setTimeout(hangUp, GRACE_MS));
    };
    job.onAbandon(() => {
      const wait = Math.max(0, started + CANCEL_AFTER_MS - performance.now());
      if (!isOver) timers.push(setTimeout(cancel, wait));
    });
    this.running.add(client);
    return () => {
      isOver = true;
      this.running.delete(client);
      timers.forEach(clearTimeout);
      // A cancel that is still on its way would hit the next query.
      if (isCancelled) hangUp();
    };
  }

  private async connect(): Promise<pg.Client> {
    if (this.outage && performance.now() < this.outage.until) throw this.outage.error;
    const client = await connect(this.target).catch((cause: unknown) => {
      const error = explain(cause);
      const until = Math.max(performance.now() + RECONNECT_MS, this.outage?.until ?? 0);
      this.outage = { error, until };
      throw error;
    });
    this.open.add(client);
    client.once('error', () => this.discard(client));
    if (this.outage?.until === Infinity) this.discard(client);
    return client;
  }

  private discard(client: pg.Client): void {
    if (!this.open.delete(client)) return;
    const at = this.idle.indexOf(client);
    if (at >= 0) this.idle.splice(at, 1);
    disconnect(client);
  }
}
