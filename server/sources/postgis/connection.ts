import pg from 'pg';
import { UserError } from '../../../workers/common/errors.js';
import type { Target } from '../../../workers/common/postgres/connect.js';
import type { Config } from '../../config/schema.js';
import { Job } from '../../pools/job.js';
import { Database } from '../../postgres/database.js';
import { quoteName, type Sql } from '../../postgres/sql.js';
import { INSTALLATION, type Installation } from './discover.js';
import type { Domain } from './relation.js';
import { PROBED_POINTS, probeDomain, toDomain } from './sql/domain.js';

/** Starting helpers costs more than most tiles do, and makes the order of rows a matter of chance. */
export const ONE_PROCESS = 'SET LOCAL max_parallel_workers_per_gather = 0;';

/** A database with PostGIS, as all its sources share it. */
export class Postgis {
  readonly database: Database;
  installation: Installation = { postgisSchema: null, searchPath: [], caseCollation: 'default' };
  /** Puts PostGIS on the search path, if the user's lacks it. */
  prelude = '';
  private readonly domains = new Map<number, Promise<Domain>>();

  constructor(
    readonly url: string,
    target: Target,
    config: Config,
  ) {
    this.database = new Database(target, {
      concurrency: config.pool_size,
      maxLength: config.max_queue,
      maxWaitMs: config.max_wait,
      timeoutMs: config.cut_timeout,
    });
  }

  /** Looks PostGIS up, and gives the schema that holds it. */
  async locate(job: Job): Promise<string> {
    const { rows } = await this.database.read<Installation>(INSTALLATION, job);
    const { postgisSchema, searchPath } = (this.installation = rows[0]);
    if (postgisSchema === null) {
      throw new UserError('PostGIS is not installed; run CREATE EXTENSION postgis');
    }
    const more = pg.escapeLiteral(`, ${quoteName(postgisSchema)}`);
    this.prelude = searchPath.includes(postgisSchema)
      ? ''
      : `SELECT set_config('search_path', coalesce(nullif(current_setting('search_path'), ''), '""') || ${more}, true);`;
    return postgisSchema;
  }

  /** The claim of work that no client waits for. It takes turns with the sources. */
  chore(): Job {
    return new Job('/catalog');
  }

  async rows<Row extends pg.QueryResultRow>(
    query: Sql,
    job = this.chore(),
    { prelude = '', timeoutMs }: { prelude?: string; timeoutMs?: number } = {},
  ): Promise<Row[]> {
    const options = { prelude: this.prelude + prelude, timeoutMs };
    return (await this.database.read<Row>(query, job, options)).rows;
  }

  domainOf(srid: number): Promise<Domain> {
    let domain = this.domains.get(srid);
    if (!domain) {
      domain = this.probe(srid);
      this.domains.set(srid, domain);
      domain.catch(() => this.domains.delete(srid));
    }
    return domain;
  }

  private async probe(srid: number): Promise<Domain> {
    const options = { prelude: probeDomain(srid), timeoutMs: 60_000 };
    const [{ points }] = await this.rows<Pick<Domain, 'points'>>(PROBED_POINTS, undefined, options);
    if (points.some(Boolean)) return toDomain(points);
    throw new UserError(`PostGIS cannot transform SRID ${srid}; check it in spatial_ref_sys`);
  }
}
