import {
  type FieldType,
  GEOMETRY_KINDS,
  type SnapshotSummary,
} from '../../workers/common/layer.js';
import { unionOf } from '../../workers/common/mercator.js';
import type { LayerData } from '../sources/layer-source.js';

/** Describes several snapshots as one. It counts retired features until a merge drops them. */
export function joinSummaries(summaries: readonly SnapshotSummary[]): LayerData['summary'] {
  const types = new Map<string, FieldType>();
  const bounds = summaries.map(({ bounds }) => bounds).filter((one) => one !== null);
  for (const summary of summaries) {
    for (const { name, type } of summary.fields) {
      types.set(name, (types.get(name) ?? type) === type ? type : 'Mixed');
    }
  }
  return {
    bounds: bounds.length > 0 ? unionOf(bounds) : null,
    kinds: GEOMETRY_KINDS.filter((kind) => summaries.some(({ kinds }) => kinds.includes(kind))),
    idFields: [...new Set(summaries.flatMap(({ idFields }) => idFields))],
    fields: Array.from(types, ([name, type]) => ({ name, type })),
  };
}
