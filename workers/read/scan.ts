import type { Geometry } from 'geojson';
import { UserError } from '../common/errors.js';
import { reproject } from './crs/reproject.js';
import { resolveCrs, type Crs } from './crs/resolve.js';
import { forEachPosition } from './geometry/positions.js';
import { located, type Batch, type LayerReader, type ReadOptions } from './reader.js';

/** Where features go once they are in degrees. */
export interface Sink {
  take(batch: Batch): void;
}

export interface Scan<S> {
  sink: S;
  /** What the layer turned out to be in; undefined for degrees by default. */
  crs: Crs | undefined;
}

/** Ends an attempt to take a layer for degrees. */
class NotDegrees extends Error {}

/** Reads a whole layer, in degrees, into a new sink. It may start again with another sink. */
export async function scanLayer<S extends Sink>(
  layer: LayerReader,
  options: ReadOptions,
  createSink: () => S,
): Promise<Scan<S>> {
  const { crs, forcedCrs } = options;
  // --crs holds for all inputs, and those in degrees seldom say so.
  if ((forcedCrs ?? layer.crs) === undefined && crs !== undefined && resolveCrs(crs).isProjected) {
    try {
      return await scanAsDegrees(layer, resolveCrs(crs), createSink);
    } catch (error) {
      if (!(error instanceof NotDegrees)) throw error;
    }
  }
  return scanWith(layer, { crs, forcedCrs }, createSink);
}

/** Refuses a layer that could as well be in the projected CRS that is on offer. */
async function scanAsDegrees<S extends Sink>(
  layer: LayerReader,
  offered: Crs,
  createSink: () => S,
): Promise<Scan<S>> {
  let unknown = 0;
  const onUnknown = (geometry: Geometry): void => {
    unknown++;
    checkDegrees(geometry);
  };
  const scan = await scanWith(layer, { onUnknown }, createSink);
  if (unknown === 0 || scan.crs || layer.isNamedDegrees || !offered.mayLookLikeDegrees) return scan;
  throw new UserError(
    `its coordinates could be degrees, or lie near the origin of ${offered.name}; set the source's "crs" to that or to EPSG:4326, or leave out --crs`,
  );
}

interface Placing extends Pick<ReadOptions, 'crs' | 'forcedCrs'> {
  /** Sees each geometry that has no CRS. */
  onUnknown?: (geometry: Geometry) => void;
}

/** If the layer's CRS turns up only after its features, they went astray and are read once more. */
async function scanWith<S extends Sink>(
  layer: LayerReader,
  placing: Placing,
  createSink: () => S,
): Promise<Scan<S>> {
  const sink = createSink();
  const stated = (): string | undefined => placing.forcedCrs ?? layer.crs ?? placing.crs;
  let used: { stated: string | undefined; crs: Crs | undefined } | undefined;
  let refusal: UserError | undefined;
  try {
    for await (const batch of layer.batches()) {
      used ??= { stated: stated(), crs: crsOf(stated()) };
      if (refusal) continue;
      try {
        toDegrees(batch, used.crs, placing);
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
  const crs = crsOf(stated());
  const isSame = used?.stated === stated() || (!used?.crs?.toDegrees && !crs?.toDegrees);
  if (used && !isSame) return scanWith(layer, placing, createSink);
  if (refusal) throw refusal;
  return { sink, crs };
}

function crsOf(stated: string | undefined): Crs | undefined {
  return stated === undefined ? undefined : resolveCrs(stated);
}

function toDegrees(
  batch: Batch,
  layerCrs: Crs | undefined,
  { forcedCrs, onUnknown }: Placing,
): void {
  const { features } = batch;
  for (let index = 0; index < features.length; index++) {
    const { geometry, declaredCrs } = features[index];
    if (!geometry) continue;
    try {
      const crs = (forcedCrs === undefined ? crsOf(declaredCrs) : undefined) ?? layerCrs;
      if (crs) reproject(geometry, crs);
      else onUnknown?.(geometry);
    } catch (error) {
      throw located(error, batch.placeOf(index));
    }
  }
}

function checkDegrees(geometry: Geometry): void {
  forEachPosition(geometry, ([x, y]) => {
    if (Math.abs(x) > 360 || Math.abs(y) > 90) throw new NotDegrees();
  });
}
