import type { FieldType, GeometryKind, SnapshotSummary } from '../../workers/common/layer.js';
import type { Bounds } from '../../workers/common/mercator.js';
import type { LayerData } from '../sources/layer-source.js';

const KINDS: GeometryKind[] = ['point', 'line', 'polygon'];

/** Describes several snapshots as one. It counts retired features until a merge drops them. */
export function joinSummaries(summaries: readonly SnapshotSummary[]): LayerData['summary'] {
  const types = new Map<string, FieldType>();
  let bounds: Bounds | null = null;
  for (const summary of summaries) {
    for (const { name, type } of summary.fields) {
      types.set(name, (types.get(name) ?? type) === type ? type : 'Mixed');
    }
    if (summary.bounds) bounds = around(bounds ?? summary.bounds, summary.bounds);
  }
  return {
    bounds,
    kinds: KINDS.filter((kind) => summaries.some(({ kinds }) => kinds.includes(kind))),
    idFields: [...new Set(summaries.flatMap(({ idFields }) => idFields))],
    fields: Array.from(types, ([name, type]) => ({ name, type })),
  };
}

function around(a: Bounds, b: Bounds): Bounds {
  return [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.max(a[3], b[3])];
}
