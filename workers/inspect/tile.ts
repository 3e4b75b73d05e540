import { createReadStream } from 'node:fs';
import { VectorTile, type VectorTileLayer } from '@mapbox/vector-tile';
import { PbfReader } from 'pbf';
import { UserError } from '../common/errors.js';
import { displayName, isUrl } from '../common/formats.js';
import { MAX_TILE_BYTES, sniffEncoding, unpack } from '../pack.js';
import { asNetworkError, fetchUrl, parseUrl } from '../read/download.js';
import { asUserError } from '../read/file.js';
import { tooLarge } from '../read/limits.js';
import { located } from '../read/reader.js';

const TIMEOUT_MS = 60_000;

// Field numbers of vector_tile.proto.
const TILE_LAYERS = 3;
const LAYER = { name: 1, features: 2, keys: 3, values: 4 };
const FEATURE = { tags: 2, geometry: 4 };

export interface TileLayerReport {
  name: string;
  extent: number;
  features: { points: number; lines: number; polygons: number };
  vertices: number;
  bytes: { total: number; geometry: number; properties: number; other: number };
  /** The heaviest first. A value that several fields share counts for the first that uses it. */
  fields: { name: string; features: number; distinctValues: number; bytes: number }[];
}

export interface TileReport {
  type: 'tile';
  /** Without compression. */
  bytes: number;
  layers: TileLayerReport[];
}

export async function inspectTile({ input }: { input: string }): Promise<TileReport> {
  try {
    return describeTile(await collect(isUrl(input) ? download(input) : createReadStream(input)));
  } catch (error) {
    throw located(asUserError(asNetworkError(error)), displayName(input));
  }
}

export function describeTile(stored: Uint8Array): TileReport {
  try {
    const bytes = unpack(stored, sniffEncoding(stored));
    const layers = new PbfReader(bytes).readFields((field, found: TileLayerReport[], pbf) => {
      if (field !== TILE_LAYERS) throw new Error('not a layer');
      const start = pbf.pos - 1;
      const layer = pbf.readBytes();
      if (pbf.pos > bytes.length) throw new Error('cut off');
      found.push(describeLayer(layer, bytes.subarray(start, pbf.pos)));
    }, []);
    return { type: 'tile', bytes: bytes.length, layers };
  } catch {
    throw new UserError('this is not a vector tile, or it is damaged');
  }
}

async function* download(input: string): AsyncGenerator<Uint8Array> {
  const response = await fetchUrl(parseUrl(input), AbortSignal.timeout(TIMEOUT_MS));
  if (!response.ok)
    throw new UserError(`the server answered HTTP ${response.status}; check the URL`);
  yield* (response.body ?? []) as AsyncIterable<Uint8Array>;
}

async function collect(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const pieces: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    if ((length += chunk.length) > MAX_TILE_BYTES)
      throw tooLarge('it', MAX_TILE_BYTES, 'no tile is');
    pieces.push(chunk);
  }
  return Buffer.concat(pieces);
}

/** `tile` is the layer with its tag and length, which makes it a tile of its own. */
function describeLayer(layer: Uint8Array, tile: Uint8Array): TileLayerReport {
  const decoded = Object.values(new VectorTile(new PbfReader(tile)).layers).at(0);
  const { name, geometry, keys, values, tags } = weigh(layer);
  const fields = keys.map((key) => ({ ...key, features: 0, values: new Set<number>() }));
  for (let i = 0; i < tags.length; i += 3) {
    const [field, value] = [fields[tags[i]], tags[i + 1]];
    field.features++;
    field.values.add(value);
    field.bytes += tags[i + 2] + values[value];
    values[value] = 0;
  }
  const properties = fields.reduce((sum, field) => sum + field.bytes, 0);
  return {
    name,
    extent: decoded?.extent ?? 4096,
    ...countShapes(decoded),
    bytes: { total: tile.length, geometry, properties, other: tile.length - geometry - properties },
    fields: fields
      .map(({ name, features, values, bytes }) => ({
        name,
        features,
        distinctValues: values.size,
        bytes,
      }))
      .sort((a, b) => b.bytes - a.bytes),
  };
}

function countShapes(layer?: VectorTileLayer): Pick<TileLayerReport, 'features' | 'vertices'> {
  const byType = [0, 0, 0, 0];
  let vertices = 0;
  for (let i = 0; layer && i < layer.length; i++) {
    const feature = layer.feature(i);
    byType[feature.type]++;
    for (const path of feature.loadGeometry()) vertices += path.length;
  }
  return { features: { points: byType[1], lines: byType[2], polygons: byType[3] }, vertices };
}

interface Weights {
  name: string;
  geometry: number;
  keys: { name: string; bytes: number }[];
  values: number[];
  /** In threes: key, value, and the bytes of the pair. */
  tags: number[];
}

/** The decoder does not say how long anything was, so the fields are walked for that. */
function weigh(layer: Uint8Array): Weights {
  const weighFeature = (field: number, weights: Weights, pbf: PbfReader): void => {
    if (field === FEATURE.geometry) weights.geometry += pbf.readBytes().length;
    if (field !== FEATURE.tags) return;
    for (const pairs = new PbfReader(pbf.readBytes()); pairs.pos < pairs.length;) {
      const start = pairs.pos;
      weights.tags.push(pairs.readVarint(), pairs.readVarint(), pairs.pos - start);
    }
  };
  const weighLayer = (field: number, weights: Weights, pbf: PbfReader): void => {
    const start = pbf.pos - 1;
    if (field === LAYER.name) weights.name = pbf.readString();
    else if (field === LAYER.features) pbf.readMessage(weighFeature, weights);
    else if (field === LAYER.keys)
      weights.keys.push({ name: pbf.readString(), bytes: pbf.pos - start });
    else if (field === LAYER.values) {
      pbf.readBytes();
      weights.values.push(pbf.pos - start);
    }
  };
  return new PbfReader(layer).readFields(weighLayer, {
    name: '',
    geometry: 0,
    keys: [],
    values: [],
    tags: [],
  });
}
