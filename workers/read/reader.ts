import type { Geometry } from 'geojson';
import { UserError } from '../common/errors.js';
import type { DataFile } from './file.js';

/** What the user says about an input. */
export interface ReadOptions {
  /** Which layer of a file that has several. */
  table?: string;
  /** For a file that does not state its CRS. */
  crs?: string;
  /** Used whatever the file states. */
  forcedCrs?: string;
  /** For a file that does not state its encoding. */
  encoding?: string;
  /** The coordinate columns of a table. */
  x?: string;
  y?: string;
  /** The geometry column of a table. */
  geometry?: string;
}

/** A feature as its file has it: in the file's CRS, and with a geometry that nobody has checked. */
export interface RawFeature {
  id?: unknown;
  properties?: Record<string, unknown> | null;
  geometry?: Geometry | null;
  /** A CRS that this feature states for itself. */
  declaredCrs?: string;
}

/** Features travel in batches, since an `await` for each would cost more than parsing it. */
export interface Batch {
  features: RawFeature[];
  /** Where a feature stands in its file, such as "line 12". It may be slow. */
  placeOf(index: number): string;
  /** Each feature as it was written, if that was as GeoJSON. */
  texts?(): string[];
}

/** One layer of a file, in any format. */
export interface LayerReader {
  /** A code, WKT or PROJ text, if the file states its CRS. */
  crs?: string;
  /** Whether `crs` may still change while the batches are read, as it can in GeoJSON. */
  crsMayFollow?: boolean;
  /** Whether the layer calls its coordinates longitude and latitude. */
  isNamedDegrees?: boolean;
  /** The columns, in formats that declare them. Complete once the batches are read. */
  fields?: string[];
  /** The column that the features' ids come from. It is not among their properties. */
  idColumn?: string;
  /** What the user should know about how the layer was read. */
  notes?: string[];
  /** Reads from the start at each call. */
  batches(): AsyncIterable<Batch> | Iterable<Batch>;
  close?(): void | Promise<void>;
}

/** What the module of each format exports. */
export interface FormatReader {
  /** Only formats that can hold several layers, or none, have this. */
  listLayers?(file: DataFile, options: ReadOptions): string[] | Promise<string[]>;
  openLayer(file: DataFile, options: ReadOptions): LayerReader | Promise<LayerReader>;
}

/** Puts a place in front of a user's error. Any other error is our bug, and stays as it is. */
export function located(error: unknown, place: string): unknown {
  if (!(error instanceof UserError)) return error;
  return new UserError(`${place}: ${error.message}`, error.fault);
}
