import type { Filter } from '../../workers/common/filter/tree.js';
import { faultOfKey } from '../../workers/common/live/keys.js';
import type { FeatureForm, FeatureQuery, PackedJson } from '../../workers/common/query.js';
import type { Encoding } from '../../workers/common/tile.js';
import type { Pools } from '../pools/index.js';
import type { Job } from '../pools/job.js';
import { LayerQueries } from '../sources/layer-queries.js';
import type { LiveLayer } from './layer.js';
import type { LiveStore } from './store.js';

/**
 * Finds features in the snapshots and takes their text from the store. An answer's ETag starts with
 * the version that `If-Match` wants: the feature's own, or for a page the layer's.
 */
export class LiveQueries extends LayerQueries {
  constructor(
    private readonly live: LiveLayer,
    pools: Pools,
    private readonly store: LiveStore,
    private readonly ownFilter: Filter | undefined,
  ) {
    super(live, pools);
  }

  override async features(query: FeatureQuery, encoding: Encoding, job: Job): Promise<PackedJson> {
    const { name, layer, version } = this.live;
    const page = await this.pools.cut.run('findIds', { layer, query }, job);
    const lines = await this.store.get(name, page.ids.map(String));
    const input = { ...page, lines, filter: this.ownFilter, form: this.allowed(query), encoding };
    const packed = await this.pools.cut.run('packStoredPage', input, job);
    return { ...packed, hash: `${version}.${packed.hash}` };
  }

  override async feature(
    id: string,
    form: FeatureForm,
    encoding: Encoding,
    job: Job,
  ): Promise<PackedJson | undefined> {
    if (faultOfKey(id)) return undefined;
    const lines = await this.store.get(this.live.name, [id]);
    const input = { lines, filter: this.ownFilter, form: this.allowed(form), encoding };
    const packed = await this.pools.cut.run('packStoredFeature', input, job);
    return packed && { ...packed, hash: `${packed.version}.${packed.hash}` };
  }

  /** The store holds every property, published or not. */
  private allowed({ fields, simplify }: FeatureForm): FeatureForm {
    const published = this.live.settings.fields;
    if (!fields || !published) return { fields: fields ?? published, simplify };
    return { fields: fields.filter((field) => published.includes(field)), simplify };
  }
}
