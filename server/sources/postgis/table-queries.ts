import { UserError } from '../../../workers/common/errors.js';
import type { Selection } from '../../../workers/common/filter/tree.js';
import { sqlStateOf } from '../../../workers/common/postgres/errors.js';
import {
  type FeatureForm,
  type FeatureQuery,
  MAX_ANSWER_BYTES,
  type PackedJson,
} from '../../../workers/common/query.js';
import type { Encoding } from '../../../workers/common/tile.js';
import type { Pools } from '../../pools/index.js';
import type { Job } from '../../pools/job.js';
import type { Queries } from '../queries.js';
import type { Postgis } from './connection.js';
import { featureQuery, pageQuery, type PageRow } from './sql/features.js';
import { type QueriedTable, TableStats } from './table-stats.js';

/** The database writes the JSON, which passes through the request thread as text. */
export class TableQueries implements Queries {
  private readonly counter: TableStats;

  constructor(
    private readonly source: QueriedTable,
    private readonly postgis: Postgis,
    private readonly pools: Pools,
  ) {
    this.counter = new TableStats(source, postgis);
  }

  async stats(selection: Selection, encoding: Encoding, job: Job): Promise<PackedJson> {
    const bytes = new TextEncoder().encode(await this.counter.text(selection, job));
    return this.pools.cut.run('packBytes', { bytes, encoding }, job);
  }

  async features(query: FeatureQuery, encoding: Encoding, job: Job): Promise<PackedJson> {
    const rows = await this.postgis.rows<PageRow>(pageQuery(this.source.publication, query), job);
    if (rows[0].isTooLarge) {
      throw new UserError(
        `the page is larger than ${MAX_ANSWER_BYTES / 2 ** 20} MiB; lower "limit", or set "fields"`,
      );
    }
    const features = rows.flatMap(({ feature }) => feature ?? []);
    const numberMatched = Number(rows[0].matched);
    const form = { simplify: query.simplify };
    return this.pools.cut.run('packFeatures', { features, numberMatched, form, encoding }, job);
  }

  async feature(
    id: string,
    { fields, simplify }: FeatureForm,
    encoding: Encoding,
    job: Job,
  ): Promise<PackedJson | undefined> {
    const { publication } = this.source;
    if (!publication.idColumn) return undefined;
    const query = featureQuery(publication, publication.idColumn.name, id, fields);
    const [row] = await this.postgis.rows<{ feature: string }>(query, job).catch((error) => {
      // The id is no value of the column's type.
      if (sqlStateOf(error)?.startsWith('22')) return [];
      throw error;
    });
    if (!row) return undefined;
    const input = { feature: row.feature, form: { simplify }, encoding };
    return this.pools.cut.run('packFeature', input, job);
  }
}
