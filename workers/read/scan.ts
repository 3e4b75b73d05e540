import { UserError } from '../common/errors.js';
import { reproject } from './crs/reproject.js';
import { located, type Batch, type LayerReader, type ReadOptions } from './reader.js';

/** Where features go once they are in degrees. */
export interface Sink {
  take(batch: Batch): void;
}

/**
 * Reads a whole layer into a new sink. If the layer's CRS turns up only after its features, they
 * went to the wrong place or were refused, so they are read once more into another sink.
 */
export async function scanLayer<S extends Sink>(
  layer: LayerReader,
  options: ReadOptions,
  createSink: () => S,
): Promise<S> {
  const sink = createSink();
  const declared = (): string | undefined => options.forcedCrs ?? layer.crs;
  let first: { crs: string | undefined } | undefined;
  let refusal: UserError | undefined;
  try {
    for await (const batch of layer.batches()) {
      first ??= { crs: declared() };
      if (refusal) continue;
      try {
        toDegrees(batch, first.crs ?? options.crs, options);
        sink.take(batch);
      } catch (error) {
        const crsMayMend = error instanceof UserError && error.fault === 'invalid';
        if (!crsMayMend || !layer.crsMayFollow) throw error;
        refusal = error;
      }
    }
  } catch (error) {
    throw refusal ?? error;
  }
  if (first && first.crs !== declared()) {
    return scanLayer(layer, options, createSink);
  }
  if (refusal) throw refusal;
  return sink;
}

function toDegrees(batch: Batch, layerCrs: string | undefined, { forcedCrs }: ReadOptions): void {
  const { features } = batch;
  for (let index = 0; index < features.length; index++) {
    const { geometry, declaredCrs } = features[index];
    const crs = forcedCrs ?? declaredCrs ?? layerCrs;
    if (crs === undefined || !geometry) continue;
    try {
      reproject(geometry, crs);
    } catch (error) {
      throw located(error, batch.placeOf(index));
    }
  }
}
