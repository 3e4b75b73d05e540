import type { Selection } from '../../workers/common/filter/tree.js';
import type { FeatureForm, FeatureQuery, PackedJson } from '../../workers/common/query.js';
import type { Encoding } from '../../workers/common/tile.js';
import type { Job } from '../pools/job.js';

/**
 * What a source can tell of its features, beyond tiles. It is asked only while the source is ready,
 * and only with fields that its description allows.
 */
export interface Queries {
  /** Gives `Stats`. */
  stats(selection: Selection, encoding: Encoding, job: Job): Promise<PackedJson>;
  /** Gives a FeatureCollection, in an order that holds for as long as the data does. */
  features(query: FeatureQuery, encoding: Encoding, job: Job): Promise<PackedJson>;
  /** Gives a Feature, if there is one. `id` is as the URL has it, so `7` may mean the number. */
  feature(
    id: string,
    form: FeatureForm,
    encoding: Encoding,
    job: Job,
  ): Promise<PackedJson | undefined>;
}
