import type pg from 'pg';
import type { Logger } from 'pino';
import { UserError } from '../../../workers/common/errors.js';
import type { Changes, Lines, Outcome, WriteGroup } from '../../../workers/common/live/write.js';
import { resolveTarget, type Target } from '../../../workers/common/postgres/connect.js';
import { detailOf, isPassing } from '../../../workers/common/postgres/errors.js';
import { pause } from '../../pause.js';
import { Job } from '../../pools/job.js';
import { Database } from '../../postgres/database.js';
import { Listener } from '../../postgres/listener.js';
import { OutageLog } from '../../postgres/outage-log.js';
import { sql, trusted } from '../../postgres/sql.js';
import type { LiveStore } from '../store.js';
import { EPOCH, type Reading, readChanges, readFeatures, readWhole } from './read.js';
import { prepareSchema, STATE_CHANNEL, STATE_SCHEMA } from './schema.js';
import { applyGroup } from './write.js';

const CONNECTIONS = 4;
/** A pooler may swallow notifications; polling alone still shows a write within a second. */
const POLL_MS = 400;
const TIMEOUT_MS = 30_000;
/** For work whose size is that of a layer. */
const LONG_TIMEOUT_MS = 600_000;

const SNAPSHOT = 'ISOLATION LEVEL REPEATABLE READ READ ONLY';
/** Whatever the server's default, a write that waited for the lock must see the one before it. */
const WRITING = 'ISOLATION LEVEL READ COMMITTED READ WRITE';

const LAYERS = sql`
  SELECT name, removed, version, ${trusted(EPOCH)} FROM ${trusted(STATE_SCHEMA)}.layers ORDER BY name`;

interface ListedLayer {
  name: string;
  removed: boolean;
  version: string;
  epoch: string;
}

/** Keeps live layers in a database that any number of replicas share. */
export class PostgresStore implements LiveStore {
  private readonly database: Database;
  private readonly outages: OutageLog;
  private readonly closing = new AbortController();
  /** The epoch in which each layer was last read. */
  private readonly epochs = new Map<string, string>();
  private prepared: Promise<void> | undefined;

  static async at(url: string, log: Logger): Promise<PostgresStore> {
    return new PostgresStore(await resolveTarget(url), log);
  }

  private constructor(target: Target, log: Logger) {
    this.database = new Database(target, { concurrency: CONNECTIONS, timeoutMs: TIMEOUT_MS });
    this.outages = new OutageLog(`The state database ${target.label}`, log);
  }

  async open(onChange: (layer: string) => void): Promise<void> {
    try {
      await this.prepare();
    } catch (error) {
      if (!isPassing(error)) {
        await this.close();
        throw new UserError(`state ${this.database.target.label}: ${detailOf(error)}`);
      }
      this.outages.report(error);
    }
    const events = { onNotify: onChange, onListening: () => undefined };
    new Listener(this.database.target, STATE_CHANNEL, events, this.closing.signal);
    void this.poll(onChange);
  }

  async list(): Promise<string[]> {
    return (await this.layers()).filter(({ removed }) => !removed).map(({ name }) => name);
  }

  write(group: WriteGroup): Promise<Outcome[]> {
    const isLarge = group.writes.some(
      (write) => write.kind !== 'expire' && (write.kind !== 'change' || write.lines.length > 1e6),
    );
    return this.run(`write ${group.layer}`, WRITING, isLarge, (client) =>
      applyGroup(client, group),
    );
  }

  async read(layer: string, since?: number): Promise<Changes> {
    const lane = `read ${layer}`;
    const epoch = this.epochs.get(layer);
    let reading: Reading | undefined;
    if (since !== undefined && epoch !== undefined) {
      const position = { version: since, epoch };
      reading = await this.run(lane, SNAPSHOT, false, (it) => readChanges(it, layer, position));
    }
    reading ??= await this.run(lane, SNAPSHOT, true, (client) => readWhole(client, layer));
    this.epochs.set(layer, reading.epoch);
    const { version, exists, whole, chunks } = reading;
    return { version, exists, whole, chunks };
  }

  get(layer: string, keys: readonly string[]): Promise<Lines> {
    return this.run(`get ${layer}`, SNAPSHOT, false, (client) => readFeatures(client, layer, keys));
  }

  close(): Promise<void> {
    this.closing.abort();
    this.database.close();
    return Promise.resolve();
  }

  private prepare(): Promise<void> {
    return (this.prepared ??= this.database
      .transaction({ mode: WRITING }, new Job('prepare'), prepareSchema)
      .catch((error: unknown) => {
        this.prepared = undefined;
        throw error;
      }));
  }

  private async run<Result>(
    lane: string,
    mode: string,
    isLarge: boolean,
    work: (client: pg.Client) => Promise<Result>,
  ): Promise<Result> {
    await this.prepare();
    const timeoutMs = isLarge ? LONG_TIMEOUT_MS : TIMEOUT_MS;
    return this.database.transaction({ mode, timeoutMs }, new Job(lane), work);
  }

  private async layers(): Promise<ListedLayer[]> {
    await this.prepare();
    return (await this.database.read<ListedLayer>(LAYERS, new Job('list'))).rows;
  }

  private async poll(onChange: (layer: string) => void): Promise<void> {
    let seen = new Map<string, string>();
    while (!this.closing.signal.aborted) {
      try {
        const layers = await this.layers();
        const before = seen;
        seen = new Map(layers.map(({ name, version, epoch }) => [name, `${epoch} ${version}`]));
        for (const name of new Set([...before.keys(), ...seen.keys()])) {
          if (before.get(name) !== seen.get(name)) onChange(name);
        }
        this.outages.clear();
      } catch (error) {
        if (!this.closing.signal.aborted) this.outages.report(error);
      }
      await pause(POLL_MS);
    }
  }
}
