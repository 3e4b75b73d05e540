import type { ArchiveInfo, VectorLayer } from '../../workers/common/archive.js';
import { UserError } from '../../workers/common/errors.js';
import { MAX_EXPORT_ZOOM } from '../../workers/common/export.js';
import {
  type Bounds,
  boundsToBox,
  type Box,
  splitAt180,
  unionOf,
} from '../../workers/common/mercator.js';
import type { CutTasks, ResultOf } from '../../workers/protocol.js';
import { centerOf, vectorLayerOf } from '../http/tilejson.js';
import { creditsOf } from '../sources/combined/describe.js';
import { LayerSource, withArea } from '../sources/layer-source.js';
import type { Zooms } from '../sources/ready-made.js';
import { VERSION } from '../version.js';
import type { Exported } from './members.js';

export type Survey = ResultOf<CutTasks['surveyLayer']>;

export interface Limits {
  minZoom?: number;
  maxZoom?: number;
  /** West may be east of east: the area then spans 180°. */
  bbox?: Bounds;
}

/** `surveys` are of the members that are no archive. */
export function chooseZooms(
  members: Exported[],
  surveys: Survey[],
  { minZoom = 0, maxZoom }: Limits,
): Zooms {
  const minzooms = members.map(({ description }) => description.minzoom);
  const maxzooms = members.map(({ description }) => description.maxzoom);
  const detail = Math.max(
    ...surveys.map(({ zoom }) => zoom),
    ...maxzooms.filter((_, i) => 'archive' in members[i].data),
  );
  // Maps scale up only the top zoom, so every layer should have it.
  maxZoom ??= Math.max(Math.min(detail, ...maxzooms), ...minzooms, minZoom);
  const [lowest, highest] = [Math.min(...minzooms), Math.max(...maxzooms)];
  const zooms = {
    minzoom: Math.max(minZoom, lowest),
    maxzoom: Math.min(maxZoom, highest, MAX_EXPORT_ZOOM),
  };
  if (zooms.minzoom <= zooms.maxzoom) return zooms;
  throw new UserError(
    `the sources have zooms ${lowest} to ${highest}, and none from ${minZoom} to ${maxZoom}`,
  );
}

/** What a worker is to make the tiles of a zoom from. The top zoom counts as every layer's maxzoom. */
export function dataAt(zoom: number, members: Exported[], { maxzoom }: Zooms): Exported['data'][] {
  return members
    .filter(({ description }) => zoom >= description.minzoom && zoom <= description.maxzoom)
    .map(({ data }) => {
      if (!('layer' in data)) return data;
      const { layer } = data;
      const settings = { ...layer.settings, maxzoom: Math.min(layer.settings.maxzoom, maxzoom) };
      return { ...data, layer: { ...layer, settings } };
    });
}

export function areasOf(bbox: Bounds): Box[] {
  return splitAt180(bbox).map((side) => {
    const box = boundsToBox(side);
    // A box with no area would overlap no tile.
    return {
      ...box,
      maxX: Math.max(box.maxX, box.minX + 1),
      maxY: Math.max(box.maxY, box.minY + 1),
    };
  });
}

/** `zooms` are those at which there are tiles. */
export function describeExport(
  name: string,
  members: Exported[],
  zooms: Zooms,
  bbox?: Bounds,
): ArchiveInfo {
  const descriptions = members.map(({ description }) => description);
  const bounds = boundsOf(members, bbox);
  // One archive that is converted keeps what it says of itself.
  const [first] = members;
  const kept =
    members.length === 1 && 'archive' in first.data ? { ...first.description.metadata } : {};
  delete kept.center;
  return {
    contentType: first.description.contentType,
    ...zooms,
    bounds,
    center: centerOf(bounds, zooms.minzoom, zooms.maxzoom),
    layers: descriptions.flatMap(({ layers, ...own }) => {
      const minzoom = Math.max(own.minzoom, zooms.minzoom);
      const maxzoom = Math.min(own.maxzoom, zooms.maxzoom);
      const entries =
        minzoom > maxzoom ? [] : layers.map((layer) => vectorLayerOf(layer, { minzoom, maxzoom }));
      return entries.map(
        (entry) => ({ ...entry, other_fields: undefined }) as unknown as VectorLayer,
      );
    }),
    attribution: creditsOf(descriptions),
    metadata: { name, type: 'overlay', ...kept, generator: `tilewright ${VERSION}` },
  };
}

/** The data's own bounds: live layers and tables advertise the whole world. */
function boundsOf(members: Exported[], bbox?: Bounds): Bounds {
  const whole = unionOf(
    members.flatMap(({ source, description }) => {
      if (!(source instanceof LayerSource)) return [description.bounds];
      return source.summary.bounds ? [withArea(source.summary.bounds)] : [];
    }),
  );
  const parts = (bbox ? splitAt180(bbox) : [])
    .map(
      (side) =>
        side.map((degrees, i) => (i < 2 ? Math.max : Math.min)(degrees, whole[i])) as Bounds,
    )
    .filter(([west, south, east, north]) => west < east && south < north);
  return parts.length > 0 ? unionOf(parts) : whole;
}
