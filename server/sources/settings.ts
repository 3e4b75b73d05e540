/** A source's settings, in the forms that workers and descriptions take. */
import type { BuildSettings, TileSettings } from '../../workers/common/layer.js';
import type { Config } from '../config/schema.js';
import type { SourceSettings } from '../config/source-schema.js';
import type { SourceDescription } from './source.js';

export function tileSettings(settings: SourceSettings, config: Config): TileSettings {
  const { extent, buffer, tolerance, maxzoom, cluster, cluster_maxzoom } = settings;
  const clusterMaxzoom = cluster ? cluster_maxzoom : undefined;
  return { extent, buffer, tolerance, maxzoom, maxTileSize: config.max_tile_size, clusterMaxzoom };
}

export function buildSettings({ fields, id, priority }: SourceSettings): BuildSettings {
  return { fields, id, priority };
}

export function describeSettings(
  settings: SourceSettings,
): Pick<SourceDescription, 'minzoom' | 'maxzoom' | 'attribution' | 'cacheControl'> {
  const { minzoom, maxzoom, attribution, cache_control: cacheControl } = settings;
  return { minzoom, maxzoom, attribution, cacheControl };
}
