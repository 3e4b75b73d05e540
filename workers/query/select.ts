import type { Layer, LayerSnapshot } from '../common/layer.js';
import type { FeatureQuery } from '../common/query.js';
import { checkDeadline } from '../cut/deadline.js';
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
    if (!query.filter && !snapshot.retiredAt) return { view, count, featureAt };

    const matches = query.filter && matchSnapshot(query.filter, view);
    const kept = new Int32Array(count);
    let keptCount = 0;
    for (let index = 0; index < count; index++) {
      if (index % 4096 === 0) checkDeadline();
      const feature = featureAt(index);
      if (isRetired(layer, snapshot, feature) || matches?.(feature) === false) continue;
      kept[keptCount++] = feature;
    }
    return { view, count: keptCount, featureAt: (index) => kept[index] };
  });
}

export function countOf(selected: Matches[]): number {
  return selected.reduce((sum, { count }) => sum + count, 0);
}

export function isRetired(layer: Layer, { retiredAt }: LayerSnapshot, feature: number): boolean {
  const version = retiredAt?.[feature] ?? 0;
  return version !== 0 && version <= layer.version;
}
