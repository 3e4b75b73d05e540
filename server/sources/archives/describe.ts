import type { ArchiveInfo, VectorLayer } from '../../../workers/common/archive.js';
import { UserError } from '../../../workers/common/errors.js';
import { clamp } from '../../../workers/common/numbers.js';
import type { SourceSettings } from '../../config/source-schema.js';
import { contentHashOf } from '../content-hash.js';
import { narrowZooms } from '../ready-made.js';
import type { LayerDescription, SourceDescription } from '../source.js';

export function describeArchive(
  name: string,
  info: ArchiveInfo,
  version: string,
  settings: SourceSettings,
): SourceDescription {
  const { minzoom, maxzoom } = narrowZooms(info, settings);
  if (minzoom > maxzoom) {
    const zooms = `${info.minzoom} to ${info.maxzoom}`;
    throw new UserError(`the settings of "${name}" leave none of its archive's zooms, ${zooms}`);
  }
  const center = info.center?.with(2, clamp(info.center[2], minzoom, maxzoom));
  return {
    contentType: info.contentType,
    minzoom,
    maxzoom,
    bounds: info.bounds,
    layers: info.layers.map(describeLayer),
    selection: 'none',
    contentHash: contentHashOf(version),
    attribution: settings.attribution ?? info.attribution,
    cacheControl: settings.cache_control,
    metadata: { ...info.metadata, ...(center && { center }) },
  };
}

/** An archive may describe its fields in any words, so they go to TileJSON as they are. */
function describeLayer({ id, minzoom, maxzoom, ...metadata }: VectorLayer): LayerDescription {
  const zoomOf = (value: unknown): number | undefined =>
    Number.isInteger(value) ? (value as number) : undefined;
  return {
    name: id,
    fields: [],
    kinds: [],
    minzoom: zoomOf(minzoom),
    maxzoom: zoomOf(maxzoom),
    metadata,
  };
}
