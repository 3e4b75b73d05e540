import type { Feature } from 'geojson';
import type { FeatureId, Layer } from '../common/layer.js';
import type { FeatureForm, FeatureQuery, IdPage, PackedJson } from '../common/query.js';
import type { Encoding } from '../common/tile.js';
import { isCurrent } from '../cut/request.js';
import { geometryOf } from '../snapshot/geometry.js';
import { openSnapshot, type SnapshotView } from '../snapshot/view.js';
import type { TaskContext } from '../threads/runner.js';
import { packFeature, packFeatures } from './answers.js';
import { countOf, type Matches, select } from './select.js';

interface LayerQuery {
  layer: Layer;
  query: FeatureQuery;
}

export function findFeatures(
  { layer, query, encoding }: LayerQuery & { encoding: Encoding },
  context: TaskContext,
): PackedJson {
  const selected = select(layer, query);
  const features = readPage(selected, query, toFeature);
  return packFeatures(
    { features, numberMatched: countOf(selected), form: query, encoding },
    context,
  );
}

/** For a source that keeps its features elsewhere, and has an id for each. */
export function findIds({ layer, query }: LayerQuery): IdPage {
  const selected = select(layer, query);
  const ids = [...readPage(selected, query, (view, feature) => view.idOf(feature)!)];
  return { ids, numberMatched: countOf(selected) };
}

export function findFeature(
  input: { layer: Layer; id: string; form: FeatureForm; encoding: Encoding },
  context: TaskContext,
): PackedJson | undefined {
  const { layer, id, form, encoding } = input;
  const meanings = String(Number(id)) === id ? [Number(id), id] : [id];
  for (const meaning of meanings) {
    for (const snapshot of layer.snapshots) {
      const view = openSnapshot(snapshot);
      const feature = findByPublicId(view, meaning);
      if (feature < 0 || isCurrent(snapshot, layer.version)?.(feature) === false) continue;
      return packFeature({ feature: toFeature(view, feature), form, encoding }, context);
    }
  }
  return undefined;
}

/** Reads one feature at a time, so that an answer past the limit is refused before it is all made. */
function* readPage<T>(
  selected: Matches[],
  { offset, limit }: FeatureQuery,
  read: (view: SnapshotView, feature: number) => T,
): Generator<T> {
  for (const { view, count, featureAt } of selected) {
    const end = Math.min(offset + limit, count);
    for (let index = Math.max(offset, 0); index < end; index++) yield read(view, featureAt(index));
    offset -= count;
  }
}

function toFeature(view: SnapshotView, feature: number): Feature {
  const properties = view.propertiesOf(feature);
  const geometry = geometryOf(view, feature);
  return { type: 'Feature', id: publicIdOf(view, feature), properties, geometry };
}

/** A feature that came with no id has the number that tiles give it, if they give it one. */
function publicIdOf(view: SnapshotView, feature: number): FeatureId | undefined {
  return view.idOf(feature) ?? (view.hasWholeIds ? undefined : view.sections.ids[feature]);
}

function findByPublicId(view: SnapshotView, id: FeatureId): number {
  const found = view.findById(id);
  if (found >= 0 || typeof id !== 'number') return found;
  // Features with no id come from files, which number them by position.
  const isPosition = Number.isInteger(id) && id >= 1 && id <= view.featureCount;
  return isPosition && publicIdOf(view, id - 1) === id ? id - 1 : -1;
}
