import { UserError } from '../common/errors.js';
import type { DataFile } from './file.js';
import { GeoJsonStream } from './json/stream.js';
import { located, type Batch, type LayerReader, type ReadOptions } from './reader.js';
import { scanLayer, type Sink } from './scan.js';
import { decodeText, type Chunks } from './text.js';

class GeoJsonLayer implements LayerReader {
  crs: string | undefined;
  crsMayFollow = true;
  hasCollection = false;
  stream: GeoJsonStream | undefined;

  constructor(
    private readonly chunks: () => Chunks,
    private readonly encoding?: string,
  ) {}

  async *batches(): AsyncGenerator<Batch> {
    const stream = (this.stream = new GeoJsonStream(decodeText(this.chunks(), this.encoding)));
    let isEmpty = true;
    for await (const batch of stream.batches()) {
      isEmpty = false;
      this.crs ??= stream.crs;
      this.crsMayFollow = stream.hasCollection && this.crs === undefined;
      yield batch;
    }
    if (isEmpty && !stream.hasCollection) throw new UserError('it is empty; expected GeoJSON');
    this.crs = stream.crs;
    this.hasCollection = stream.hasCollection;
  }
}

export function openLayer(file: DataFile, { encoding }: ReadOptions): LayerReader {
  return new GeoJsonLayer(() => file.chunks(), encoding);
}

/**
 * Reads UTF-8 GeoJSON that is in memory, in any form that a file may have, into degrees. A sink is
 * given the layer, whose `crs` is what the collection declared. `hasCollection` says whether the
 * features came in a FeatureCollection or an array.
 */
export async function scanGeoJson<S extends Sink>(
  bytes: Uint8Array,
  createSink: (layer: LayerReader) => S,
): Promise<{ sink: S; hasCollection: boolean }> {
  const layer = new GeoJsonLayer(() => slices(bytes));
  const { sink } = await scanLayer(layer, {}, () => createSink(layer)).catch((error: unknown) => {
    const feature = layer.stream?.faultyFeature;
    throw feature ? located(error, `feature ${feature}`) : error;
  });
  return { sink, hasCollection: layer.hasCollection };
}

function* slices(bytes: Uint8Array, length = 256 * 1024): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += length) yield bytes.subarray(at, at + length);
}
