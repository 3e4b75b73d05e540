import type { Bounds } from './mercator.js';

export type FeatureId = string | number;

/** A property as tiles carry it. */
export type Value = string | number | boolean;

/** In the order of a snapshot's kinds of parts. */
export const GEOMETRY_KINDS = ['point', 'line', 'polygon'] as const;
export type GeometryKind = (typeof GEOMETRY_KINDS)[number];

export type FieldType = 'String' | 'Number' | 'Boolean' | 'Mixed';

export interface Field {
  name: string;
  type: FieldType;
}

/** How a layer's tiles are cut. Lengths are in tile units. */
export interface TileSettings {
  extent: number;
  buffer: number;
  tolerance: number;
  /** At this zoom nothing is simplified away, thinned, marked or clustered. */
  maxzoom: number;
  /** Bytes that the layer may take in a tile before compression; 0 sets no limit. */
  maxTileSize: number;
  /** The highest zoom at which points are clustered; without it they never are. */
  clusterMaxzoom?: number;
}

export const DEFAULT_TILE_SETTINGS: Readonly<TileSettings> = {
  extent: 4096,
  buffer: 64,
  tolerance: 3,
  maxzoom: 22,
  maxTileSize: 1_000_000,
};

/** What a snapshot takes from each feature. */
export interface BuildSettings {
  /** The properties to publish; all of them if absent. The rest never enter the snapshot. */
  fields?: readonly string[];
  /** The property to use as the id, in place of the feature's own. */
  id?: string;
  /** The numeric property whose higher values survive thinning. */
  priority?: string;
}

/** What the request thread may know of a snapshot without reading its buffer. */
export interface SnapshotSummary {
  featureCount: number;
  /** Null if no feature has a place. */
  bounds: Bounds | null;
  kinds: GeometryKind[];
  fields: Field[];
  /** The fields that hold ids which are not whole numbers: `id`, `_id`, both or neither. */
  idFields: string[];
  hasWholeIds: boolean;
}

/** An immutable set of features, indexed and ready to cut. */
export interface Snapshot {
  /** Unique in the process; workers keep their opened views under it. */
  key: string;
  buffer: ArrayBufferLike;
  /** How much of the buffer is used. */
  byteLength: number;
}

export interface LayerSnapshot extends Snapshot {
  /**
   * For each feature, the layer's version at which it was replaced or deleted, or 0. It lies in
   * shared memory. Absent while nothing has been retired, which lets the cut take shortcuts.
   */
  retiredAt?: Uint32Array;
}

/** All that a worker needs to answer for a layer. It travels with every task. */
export interface Layer {
  /** The layer's name in tiles. */
  name: string;
  settings: TileSettings;
  /** Oldest first. A file has one. */
  snapshots: LayerSnapshot[];
  /** Features retired at this version or earlier are gone. A file stays at 0. */
  version: number;
  /** Whether serial numbers stand in for ids. By default they do if no snapshot has whole ids. */
  isNumbered?: boolean;
}
