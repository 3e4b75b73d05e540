/** Metadata as tools really write it: numbers as text, JSON within JSON, and members left out. */
import type { ArchiveInfo, VectorLayer } from '../common/archive.js';
import { UserError } from '../common/errors.js';
import { fieldTypeOf } from '../common/values.js';
import { type Bounds, WORLD_BOUNDS } from '../common/mercator.js';
import { MVT_TYPE } from '../common/tile.js';
import { unpack } from '../pack.js';
import { damaged, type StoredTile } from './archive.js';

export type Metadata = Record<string, unknown>;

/** The MBTiles `format` of each content type. */
export const FORMATS = new Map([
  [MVT_TYPE, 'pbf'],
  ['image/png', 'png'],
  ['image/jpeg', 'jpg'],
  ['image/webp', 'webp'],
  ['image/avif', 'avif'],
]);

const SIGNATURES: [RegExp, string][] = [
  [/^\x89PNG/, 'image/png'],
  [/^\xff\xd8\xff/, 'image/jpeg'],
  [/^RIFF.{4}WEBP/s, 'image/webp'],
  [/^.{4}ftypavi[fs]/s, 'image/avif'],
];

/** What we state ourselves, what would mislead a client, and a tool's notes, which hold its paths. */
const NOT_PASSED_ON = new Set([
  ...['tilejson', 'tiles', 'grids', 'data', 'scheme', 'json', 'vector_layers'],
  ...['minzoom', 'maxzoom', 'bounds', 'center', 'attribution'],
  ...['tilestats', 'generator_options', 'strategies', 'compression'],
]);

interface Facts {
  minzoom: number;
  maxzoom: number;
  /** If the archive states it outside its metadata. */
  contentType?: string;
  /** A few tiles, for what the metadata leaves out. */
  sample: () => Promise<StoredTile[]>;
}

export async function archiveInfoOf(stored: Metadata, facts: Facts): Promise<ArchiveInfo> {
  const metadata = { ...parseObject(stored.json ?? {}), ...stored };
  const { minzoom, maxzoom, sample } = facts;
  const contentType = facts.contentType ?? contentTypeOf(metadata.format, (await sample()).at(0));
  let layers = contentType === MVT_TYPE ? statedLayers(metadata.vector_layers) : [];
  if (contentType === MVT_TYPE && layers.length === 0) layers = await layersIn(await sample());
  const { attribution } = metadata;
  return {
    contentType,
    minzoom,
    maxzoom,
    bounds: boundsOf(metadata.bounds),
    center: numbersOf(metadata.center, 3),
    layers,
    attribution: typeof attribution === 'string' && attribution ? attribution : undefined,
    metadata: Object.fromEntries(
      Object.entries(metadata).filter(([key]) => !NOT_PASSED_ON.has(key)),
    ),
  };
}

export function parseObject(value: unknown): Metadata {
  try {
    return { ...((typeof value === 'string' ? JSON.parse(value || '{}') : value) as Metadata) };
  } catch {
    throw damaged('its metadata is not JSON');
  }
}

/** The bytes decide, as `format` is often missing or wrong. */
function contentTypeOf(format: unknown, tile: StoredTile | undefined): string {
  const start = tile && Buffer.from(unpack(tile.body, tile.encoding)).toString('latin1', 0, 12);
  const image = SIGNATURES.find(([signature]) => signature.test(start ?? ''));
  if (image) return image[1];
  const name = typeof format === 'string' ? format.toLowerCase() : '';
  if (start?.startsWith('\x1a') || /^$|pbf|mvt|protobuf|vector-tile/.test(name)) return MVT_TYPE;
  const stated = [...FORMATS].find(([type, short]) => name === short || type.endsWith(name));
  if (stated) return stated[0];
  throw new UserError('its tiles are neither MVT nor PNG, JPEG, WebP or AVIF images');
}

function statedLayers(list: unknown): VectorLayer[] {
  if (!Array.isArray(list)) return [];
  return (list as (Partial<VectorLayer> | null)[])
    .filter((layer) => typeof layer?.id === 'string')
    .map((layer) => ({ ...layer, id: layer!.id!, fields: { ...layer!.fields } }));
}

async function layersIn(tiles: StoredTile[]): Promise<VectorLayer[]> {
  const [{ VectorTile }, { PbfReader }] = await Promise.all([
    import('@mapbox/vector-tile'),
    import('pbf'),
  ]);
  const found = new Map<string, Map<string, string>>();
  for (const { body, encoding } of tiles) {
    const { layers } = new VectorTile(new PbfReader(unpack(body, encoding)));
    for (const layer of Object.values(layers)) {
      const fields = found.get(layer.name) ?? new Map<string, string>();
      found.set(layer.name, fields);
      for (let i = 0; i < layer.length; i++) {
        for (const [key, value] of Object.entries(layer.feature(i).properties))
          fields.set(key, fieldTypeOf(value));
      }
    }
  }
  return [...found].map(([id, fields]) => ({ id, fields: Object.fromEntries(fields) }));
}

function numbersOf(value: unknown, count: number): number[] | undefined {
  const list: unknown = typeof value === 'string' ? value.split(',') : value;
  const numbers = Array.isArray(list) ? list.map(Number) : [];
  return numbers.length === count && numbers.every(Number.isFinite) ? numbers : undefined;
}

/** Maps ask for no tile outside the bounds, so those that make no sense become the world's. */
function boundsOf(value: unknown): Bounds {
  const [west, south, east, north] = numbersOf(value, 4) ?? WORLD_BOUNDS;
  const [minX, minY, maxX, maxY] = WORLD_BOUNDS;
  const isUnset = [west, south, east, north].every((degrees) => degrees === 0);
  if (isUnset || south > north || south > maxY || north < minY) return [...WORLD_BOUNDS];
  const spans180 = west > east || west < minX - 1 || east > maxX + 1;
  return [
    spans180 ? minX : Math.max(west, minX),
    Math.max(south, minY),
    spans180 ? maxX : Math.min(east, maxX),
    Math.min(north, maxY),
  ];
}
