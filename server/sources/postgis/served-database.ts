import { UserError } from '../../../workers/common/errors.js';
import type { Target } from '../../../workers/common/postgres/connect.js';
import { detailOf, isPassing } from '../../../workers/common/postgres/errors.js';
import type { SourceSpec } from '../../config/source-schema.js';
import type { Context } from '../../context.js';
import { pause } from '../../pause.js';
import { OverloadError } from '../../pools/index.js';
import { OutageLog } from '../../postgres/outage-log.js';
import { Changes } from './changes.js';
import { Postgis } from './connection.js';
import { type Contents, FUNCTIONS, relationsQuery } from './discover.js';
import { Discovered } from './discovered.js';
import { Entry, type Found } from './entry.js';
import { lookUp } from './lookup.js';
import { offersOf } from './offers.js';

const SCAN_MS = 1000;
/** In a huge catalog, scans take no more than this share of one connection's time. */
const SCAN_SHARE = 1 / 30;
const MAX_SCAN_PAUSE_MS = 30_000;

/** The sources of one connection URL: those that the configuration names, and those found. */
export class ServedDatabase {
  private readonly postgis: Postgis;
  private readonly changes: Changes;
  private readonly outages: OutageLog;
  private readonly closing = new AbortController();
  private readonly configured: Entry[];
  /** If the URL is one of `inputs`. */
  private readonly discovered: Discovered | undefined;
  private readonly absence = { mayAddSources: false };
  private arrival: Promise<void> | undefined;

  /** `withheld` are sources whose tables must not be published a second time, without limits. */
  constructor(
    specs: SourceSpec[],
    private readonly target: Target,
    private readonly withheld: SourceSpec[],
    private readonly context: Context,
  ) {
    this.postgis = new Postgis(specs[0].input!, target, context.config);
    context.metrics.queues.watch('postgis', this.postgis.database.scheduler);
    this.changes = new Changes(this.postgis, context.log, this.closing.signal);
    this.outages = new OutageLog(`The database ${target.label}`, context.log);
    const defaults = specs.find(({ name }) => name === undefined);
    this.discovered = defaults && new Discovered(defaults, this.postgis, context);
    this.configured = specs.flatMap((spec) => (spec.name ? this.add(spec.name, spec) : []));
  }

  /**
   * Resolves when the sources are in the catalog. A fault in the settings rejects `loaded`; a
   * database that is away does not, as it may be back in a moment.
   */
  async start(): Promise<{ loaded: Promise<unknown> }> {
    const isFatal = (error: unknown): boolean => !isPassing(error) || !this.context.follow;
    const refusal = (subject: string, error: unknown): Error =>
      new UserError(`${subject}: ${detailOf(error)}`);
    let updates: Promise<void>[] = [];
    try {
      updates = await this.scan((entry, error) => {
        if (entry.spec.name && isFatal(error)) throw refusal(entry.spec.name, error);
        entry.fail(error);
      });
      if (updates.length === 0) {
        this.context.log.warn(
          `${this.target.label} has no readable table with geometry yet; the role needs SELECT on a table and USAGE on its schema`,
        );
      }
    } catch (error) {
      if (isFatal(error)) return { loaded: Promise.reject(refusal(this.target.label, error)) };
      this.absence.mayAddSources = this.discovered !== undefined;
      this.context.catalog.awaited.add(this.absence);
      this.reportOutage(error);
    }
    if (this.context.follow) void this.follow();
    return { loaded: Promise.all(updates) };
  }

  async close(): Promise<void> {
    this.closing.abort();
    this.postgis.database.close();
    await Promise.all(this.entries().map(({ source }) => source.close()));
  }

  private entries(): Entry[] {
    return [...this.configured, ...(this.discovered?.entries() ?? [])];
  }

  private add(name: string, spec: SourceSpec): Entry {
    const entry = new Entry(name, spec, this.postgis, this.context);
    this.context.catalog.add(entry.source);
    return entry;
  }

  private async follow(): Promise<void> {
    const { signal } = this.closing;
    for (let pauseMs = SCAN_MS; ;) {
      await pause(pauseMs);
      if (signal.aborted) return;
      const job = this.postgis.chore();
      const began = performance.now();
      try {
        const updates = await this.scan(
          (entry, error) => error instanceof OverloadError || entry.fail(error),
          job,
        );
        // A slow update holds up no scan; its entry is passed over until it is done.
        this.arrival ??= this.arrive(updates);
        this.outages.clear();
        const tookMs = performance.now() - began - job.waitedMs;
        pauseMs = Math.min(Math.max(SCAN_MS, tookMs / SCAN_SHARE), MAX_SCAN_PAUSE_MS);
      } catch (error) {
        if (!signal.aborted && !(error instanceof OverloadError)) this.reportOutage(error);
        pauseMs = SCAN_MS;
      }
    }
  }

  /** A database that was away at the start holds up readiness until its sources are loaded. */
  private async arrive(updates: Promise<void>[]): Promise<void> {
    this.absence.mayAddSources = false;
    await Promise.all(updates);
    this.context.catalog.awaited.delete(this.absence);
  }

  private reportOutage(error: unknown): void {
    this.outages.report(error);
    for (const entry of this.entries()) entry.fail(error, { isLogged: true });
  }

  /** Reads the catalogs, and sets off an update of every source. */
  private async scan(
    onFailure: (entry: Entry, error: unknown) => unknown,
    job = this.postgis.chore(),
  ): Promise<Promise<void>[]> {
    const { postgis } = this;
    const schema = await postgis.locate(job);
    const contents: Contents = {
      relations: await postgis.rows(relationsQuery(schema), job),
      functions: await postgis.rows(FUNCTIONS, job),
    };
    const work = this.discover(contents);
    for (const entry of this.configured) work.set(entry, this.find(entry, contents));
    // The counters are read before any mirror is, so that no write falls between the two.
    await this.changes.poll(job);
    return Array.from(work, async ([entry, found]) => {
      try {
        if (found instanceof Error) throw found;
        await entry.update(found);
      } catch (error) {
        onFailure(entry, error);
      }
    });
  }

  private find({ spec, source }: Entry, { relations, functions }: Contents): Found | Error {
    const { searchPath } = this.postgis.installation;
    const follow = (own: string[]): void => {
      if (!this.context.follow || !(spec.notify || spec.mirror)) return;
      this.changes.follow(source, Array.isArray(spec.notify) ? spec.notify : own);
    };
    try {
      if (spec.sql !== undefined || spec.function !== undefined) {
        follow([]);
        if (spec.function === undefined) return 'query';
        return lookUp(spec.function, functions, searchPath, 'a usable function of z, x and y');
      }
      const what = 'a readable table or view with geometry';
      const relation = lookUp(spec.table ?? source.name, relations, searchPath, what);
      follow([`${relation.schema}.${relation.name}`]);
      return relation;
    } catch (error) {
      return error as Error;
    }
  }

  private discover(contents: Contents): Map<Entry, Found | Error> {
    if (!this.discovered || this.closing.signal.aborted) return new Map();
    return this.discovered.match(offersOf(contents, this.withheld, this.context.config.schemas));
  }
}
