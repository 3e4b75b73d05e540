import { LRUCache } from 'lru-cache';
import type { Selection } from '../../../workers/common/filter/tree.js';
import { isTimeout } from '../../../workers/common/postgres/errors.js';
import type { Job } from '../../pools/job.js';
import { sql } from '../../postgres/sql.js';
import type { Moment } from '../source.js';
import type { Postgis } from './connection.js';
import type { Publication } from './sql/publication.js';
import { statsQuery } from './sql/stats.js';

const SAMPLE_ROWS = 20_000;
/** With more rows than this for each millisecond allowed, a full count is not worth trying. */
const MAX_ROWS_PER_MS = 400;
const ESTIMATE_TTL_MS = 60_000;
const MAX_KEPT_CHARACTERS = 2 ** 20;

export interface QueriedTable {
  publication: Publication;
  changedSince(moment: Moment): boolean;
}

interface Answer {
  text: string;
  isEstimate: boolean;
}

/** Counts every row if that can be done in time, and else estimates from a sample and says so. */
export class TableStats {
  private kept: LRUCache<string, Answer & { publication: Publication; moment: Moment }> | undefined;

  constructor(
    private readonly source: QueriedTable,
    private readonly postgis: Postgis,
  ) {}

  /** The JSON text of a `Stats`. An exact one is kept as long as a tile is. */
  async text(selection: Selection, job: Job): Promise<string> {
    const { publication } = this.source;
    const [key, moment] = [JSON.stringify(selection), performance.now()];
    this.kept ??= new LRUCache({ max: 64, maxSize: MAX_KEPT_CHARACTERS });
    const old = this.kept.get(key);
    if (old?.publication === publication) {
      const isStale = old.isEstimate
        ? moment - old.moment > ESTIMATE_TTL_MS
        : this.source.changedSince(old.moment);
      if (!isStale) return old.text;
    }
    const answer = await this.ask(publication, selection, job);
    this.kept.set(key, { ...answer, publication, moment }, { size: answer.text.length });
    return answer.text;
  }

  private async ask(publication: Publication, selection: Selection, job: Job): Promise<Answer> {
    const count = async (oneIn: number, timeoutMs?: number): Promise<Answer> => {
      const query = statsQuery(publication, selection, oneIn);
      const [{ stats }] = await this.postgis.rows<{ stats: string }>(query, job, { timeoutMs });
      return { text: stats, isEstimate: oneIn > 1 };
    };
    const rows = await this.rowsToSample(publication, job);
    const oneIn = Math.floor(rows / SAMPLE_ROWS);
    if (oneIn < 2) return count(1);
    const patienceMs = Math.ceil(this.postgis.database.options.timeoutMs / 2);
    if (rows > patienceMs * MAX_ROWS_PER_MS) return count(oneIn);
    try {
      return await count(1, patienceMs);
    } catch (error) {
      if (isTimeout(error)) return count(oneIn);
      throw error;
    }
  }

  /** The planner's guess, which is there for partitions and before any ANALYZE too. */
  private async rowsToSample({ table }: Publication, job: Job): Promise<number> {
    if (table.relation.kind !== 'table' && table.relation.kind !== 'materialised') return 0;
    type Explained = { 'QUERY PLAN': [{ Plan: { 'Plan Rows': number } }] };
    const query = sql`EXPLAIN (FORMAT JSON) SELECT FROM ${table.from}`;
    const [row] = await this.postgis.rows<Explained>(query, job);
    return row['QUERY PLAN'][0].Plan['Plan Rows'];
  }
}
