import type { Layer } from '../common/layer.js';
import type { FeatureQuery } from '../common/query.js';
import { checkDeadline } from '../cut/deadline.js';
import { both, isCurrent } from '../cut/request.js';
import { openSnapshot, type SnapshotView } from '../snapshot/view.js';
import { featuresInBounds } from './in-bounds.js';
import { matchSnapshot } from './match.js';

/** The features of one snapshot that a query matches, in order. */
export interface Matches {
  view: SnapshotView;
  count: number;
  featureAt: (index: number) => number;
}

export function select(layer: Layer, query: Pick<FeatureQuery, 'filter' | 'bbox'>): Matches[] {
  return layer.snapshots.map((snapshot) => {
    const view = openSnapshot(snapshot);
    const candidates = query.bbox && featuresInBounds(view, query.bbox);
    const count = candidates?.length ?? view.featureCount;
    const featureAt = (index: number): number => candidates?.[index] ?? index;
    const matches = query.filter && matchSnapshot(query.filter, view);
    const admits = both(isCurrent(snapshot, layer.version), matches);
    if (!admits) return { view, count, featureAt };

    const kept = new Int32Array(count);
    let keptCount = 0;
    for (let index = 0; index < count; index++) {
      if (index % 4096 === 0) checkDeadline();
      const feature = featureAt(index);
      if (admits(feature)) kept[keptCount++] = feature;
    }
    return { view, count: keptCount, featureAt: (index) => kept[index] };
  });
}

export function countOf(selected: Matches[]): number {
  return selected.reduce((sum, { count }) => sum + count, 0);
}
