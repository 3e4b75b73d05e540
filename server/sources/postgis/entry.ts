import { messageOf, UserError } from '../../../workers/common/errors.js';
import { parseFilter } from '../../../workers/common/filter/parse.js';
import {
  DatabaseUnavailable,
  detailOf,
  isPassing,
} from '../../../workers/common/postgres/errors.js';
import type { SourceSpec } from '../../config/source-schema.js';
import type { Context } from '../../context.js';
import { named, quoteName } from '../../postgres/sql.js';
import type { Postgis } from './connection.js';
import type { FoundFunction } from './discover.js';
import { FunctionSource } from './function-source.js';
import { dependsOnRows, describeQuery, fromQuery, inspect } from './inspect.js';
import { chooseGeometry } from './lookup.js';
import { MirrorSource } from './mirror-source.js';
import type { Relation, Table } from './relation.js';
import { Publication } from './sql/publication.js';
import { TableSource } from './table-source.js';

/** How long to leave a table's rows alone after a look at them: a time, and a multiple of its cost. */
const AFTER_SUCCESS = { ms: 30_000, times: 200 };
const AFTER_FAILURE = { ms: 2000, times: 5 };

/** What the catalogs say of a source; a query is not in them. */
export type Found = Relation | FoundFunction | 'query';

/** Keeps one source in step with what the database holds. */
export class Entry {
  readonly source: FunctionSource | TableSource | MirrorSource;
  private found: string | undefined;
  private table: string | undefined;
  private dueAt = 0;
  private isBusy = false;
  private hasFailed = false;
  private lastWarning: string | undefined;

  constructor(
    name: string,
    readonly spec: SourceSpec,
    private readonly postgis: Postgis,
    private readonly context: Context,
  ) {
    // A command that reads once, such as an export, wants all rows as of one moment.
    if (spec.mirror || (!context.follow && spec.function === undefined)) {
      this.source = new MirrorSource(name, spec, postgis, context, (error) => this.fail(error));
    } else {
      const Kind = spec.function === undefined ? TableSource : FunctionSource;
      this.source = new Kind(name, spec, postgis, context);
    }
  }

  /** Defines the source anew, if it may have changed. On a rejection, call `fail`. */
  async update(found: Found): Promise<void> {
    const began = performance.now();
    const text = JSON.stringify(found);
    if (this.isBusy || (text === this.found && began < this.dueAt)) return;
    [this.found, this.dueAt, this.isBusy] = [text, Infinity, true];
    try {
      if (this.source instanceof FunctionSource) this.source.define(found as FoundFunction);
      else await this.updateTable(this.source, found as Relation | 'query', began);
      this.hasFailed = false;
    } catch (error) {
      this.hasFailed = true;
      this.dueAt = nextLook(began, AFTER_FAILURE);
      throw error;
    } finally {
      this.isBusy = false;
    }
  }

  /** Shows the failure in the catalog, until an update succeeds. */
  fail(error: unknown, { isLogged = false } = {}): void {
    const { spec, source } = this;
    if (this.context.closing.aborted) return;
    // A message about the settings may name what they hide.
    const isFitToShow =
      error instanceof DatabaseUnavailable ||
      (error instanceof UserError && !spec.fields && !spec.filter && !spec.sql);
    source.fail(
      isFitToShow ? messageOf(error) : "it cannot be read; the server's log has the cause",
    );
    this.table = undefined;
    const soon = isPassing(error) ? 0 : performance.now() + AFTER_FAILURE.ms;
    if (isPassing(error) || !this.hasFailed) this.dueAt = soon;
    this.hasFailed = true;
    if (!isLogged) this.warn(detailOf(error));
  }

  private async updateTable(
    source: TableSource | MirrorSource,
    found: Relation | 'query',
    began: number,
  ): Promise<void> {
    const { spec, postgis, context } = this;
    const from = found === 'query' ? fromQuery(spec.sql!) : named(found.schema, found.name);
    const relation = found === 'query' ? await describeQuery(postgis, from) : found;
    const geometry = chooseGeometry(relation, spec.geometry);
    const crs = spec.crs ?? context.config.crs;
    const table = await inspect(postgis, { from, relation, geometry }, crs);
    if (found === 'query' || dependsOnRows(relation, geometry)) {
      this.dueAt = nextLook(began, AFTER_SUCCESS);
    }
    const text = JSON.stringify({ ...table, crs: [table.crs.srid, table.crs.relation] });
    if (text === this.table) return;
    const filter = spec.filter === undefined ? undefined : parseFilter(spec.filter);
    await source.define(new Publication(table, spec, filter));
    this.table = text;
    this.warn(source instanceof MirrorSource ? undefined : indexAdvice(table));
  }

  private warn(message: string | undefined): void {
    const { name } = this.source;
    if (message && message !== this.lastWarning) {
      this.context.log.warn({ source: name }, `${name}: ${message}`);
    }
    this.lastWarning = message;
  }
}

function nextLook(began: number, { ms, times }: typeof AFTER_SUCCESS): number {
  const now = performance.now();
  return now + ms + (now - began) * times;
}

function indexAdvice({ relation, geometry, crs }: Table): string | undefined {
  if (relation.kind !== 'table' && relation.kind !== 'materialised') return undefined;
  const [table, column] = [quoteName(relation.schema, relation.name), quoteName(geometry.name)];
  if (!geometry.isIndexed) {
    return `with no spatial index, every tile reads the whole table. Add one: CREATE INDEX ON ${table} USING gist (${column});`;
  }
  return crs.relation === 'varies'
    ? `the index is of no use until all rows of ${table} have one SRID; declare it with UpdateGeometrySRID`
    : undefined;
}
