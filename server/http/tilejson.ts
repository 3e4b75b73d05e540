/** The parts of TileJSON that archives hold too. */
import type { Bounds } from '../../workers/common/mercator.js';
import { clamp } from '../../workers/common/numbers.js';
import type { LayerDescription, SourceDescription } from '../sources/source.js';

/** `other_fields` are published, but not in these tiles. */
export function vectorLayerOf(
  layer: LayerDescription,
  { minzoom, maxzoom }: Pick<SourceDescription, 'minzoom' | 'maxzoom'>,
  chosen = layer.tileFields,
): Record<string, unknown> {
  const inTiles = chosen && new Set([...chosen, ...(layer.idFields ?? [])]);
  const entries = layer.fields.map(({ name, type }) => [name, type] as const);
  const others = entries.filter(([name]) => inTiles?.has(name) === false);
  const within = (zoom: number): number => clamp(zoom, minzoom, maxzoom);
  return {
    id: layer.name,
    fields: Object.fromEntries(entries.filter(([name]) => inTiles?.has(name) ?? true)),
    ...(others.length > 0 && { other_fields: Object.fromEntries(others) }),
    ...layer.metadata,
    minzoom: within(layer.minzoom ?? minzoom),
    maxzoom: within(layer.maxzoom ?? maxzoom),
  };
}

/** The middle, at a zoom where the whole is about one tile wide. */
export function centerOf(bounds: Readonly<Bounds>, minzoom: number, maxzoom: number): number[] {
  const [west, south, east, north] = bounds;
  const zoom = Math.floor(Math.log2(360 / Math.max(east - west, north - south, 0.01)));
  const middle = (low: number, high: number): number => Number(((low + high) / 2).toFixed(7));
  return [middle(west, east), middle(south, north), clamp(zoom, minzoom, maxzoom)];
}
