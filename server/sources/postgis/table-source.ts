import type { TileSettings } from '../../../workers/common/layer.js';
import type { Tile } from '../../../workers/common/tile.js';
import type { Job } from '../../pools/job.js';
import type { Queries } from '../queries.js';
import { tileSettings } from '../settings.js';
import type { TileRequest } from '../source.js';
import { fitToBudget } from './budget.js';
import { ONE_PROCESS } from './connection.js';
import { QueriedSource } from './queried-source.js';
import type { Publication } from './sql/publication.js';
import { tileQuery, type TileRow } from './sql/tile.js';
import { TableQueries } from './table-queries.js';
import { describeTable, withComment } from './tilejson.js';

/** Has `ST_AsMVT` make the tiles of a table, a view or a query. */
export class TableSource extends QueriedSource {
  readonly queries: Queries = new TableQueries(this, this.postgis, this.context.pools);
  publication!: Publication;
  private tileSettings!: TileSettings;

  define(publication: Publication): void {
    const settings = withComment(this.settings, publication.table.relation.comment);
    this.publication = publication;
    this.tileSettings = tileSettings(settings, this.context.config);
    this.setReady(describeTable(this.name, this.settings, publication));
    this.changeEverywhere();
  }

  tile({ z, x, y, filter, fields, encodings }: TileRequest, job: Job): Promise<Tile> {
    const { publication, postgis, settings } = this;
    const layer = settings.layer ?? this.name;
    fields ??= settings.tile_fields;
    return this.packed(encodings[0], job, () =>
      fitToBudget({ ...this.tileSettings, layer, z, x, y, filter, fields }, async (plan) => {
        const query = tileQuery(publication, plan);
        return (await postgis.rows<TileRow>(query, job, { prelude: ONE_PROCESS }))[0];
      }),
    );
  }
}
