import type { Fault } from '../../workers/common/errors.js';
import type { Selection } from '../../workers/common/filter/tree.js';
import type { Field, GeometryKind } from '../../workers/common/layer.js';
import type { Bounds, TileAddress } from '../../workers/common/mercator.js';
import type { Encoding, Tile } from '../../workers/common/tile.js';
import type { Job } from '../pools/job.js';
import type { Queries } from './queries.js';

export interface LayerDescription {
  name: string;
  /** The published fields: all that a request may filter on or ask for. */
  fields: Field[];
  /** The fields that tiles carry unless a request names others; all of them if absent. */
  tileFields?: readonly string[];
  /** The fields that hold ids, which tiles carry whatever is asked for. */
  idFields?: readonly string[];
  /** Empty if unknown. */
  kinds: GeometryKind[];
  /** If the layer is not in every zoom of its source. */
  minzoom?: number;
  maxzoom?: number;
  /** Further members for its entry in `vector_layers`. */
  metadata?: Record<string, unknown>;
}

export interface SourceDescription {
  contentType: string;
  minzoom: number;
  maxzoom: number;
  /** The highest zoom that is served, if that is above the one that maps are told of. */
  highestZoom?: number;
  bounds: Readonly<Bounds>;
  layers: LayerDescription[];
  /**
   * Whether requests may filter and choose fields. Under `any-field` an unknown name is null rather
   * than an error, as the next write may bring it.
   */
  selection: 'none' | 'known-fields' | 'any-field';
  /** Whether tiles depend on the request's own query parameters. */
  takesParameters?: boolean;
  /** A hash of data, settings and program version, if tiles cannot change while it stays. */
  contentHash?: string;
  attribution?: string;
  cacheControl?: string;
  /** Further members for TileJSON. */
  metadata?: Record<string, unknown>;
}

/** A ready source may carry an error too: it then still serves its last good data. */
export type SourceStatus =
  | { state: 'loading' }
  | { state: 'ready'; description: SourceDescription; error?: string }
  /** With a `fault`, waiting will not help. */
  | { state: 'failed'; error: string; fault?: Fault };

export interface TileRequest extends TileAddress, Selection {
  /** What the client accepts, best first. A source answers in one of them. */
  encodings: readonly Encoding[];
  /** Every query parameter but the token, for a source that `takesParameters`. */
  parameters?: Record<string, string>;
}

/** A reading of `performance.now()` on the request thread. */
export type Moment = number;

export interface SourceChange {
  version: number;
  /** Where tiles changed; everywhere if absent, and then the description may be new too. */
  boxes?: Bounds[];
}

/** Anything that gives tiles. Routes never ask what kind of source they hold. */
export interface Source {
  readonly name: string;
  readonly status: SourceStatus;
  /** Absent if the source holds only tiles. */
  readonly queries?: Queries;
  /** Resolves when the source is no longer loading, whether it is ready or has failed. */
  settled(): Promise<void>;
  tile(request: TileRequest, job: Job): Promise<Tile>;
  /** Whether a tile asked for at `moment` may differ now. Every cache hit asks, so be quick. */
  changedSince(moment: Moment, address: TileAddress): boolean;
  close(): Promise<void>;
}
