/** What the request thread and the pools tell each other about live layers. */
import type { Failure } from '../calls.js';
import type { Filter } from '../filter/tree.js';
import type { BuildSettings, LayerSnapshot, Snapshot, SnapshotSummary } from '../layer.js';
import type { Bounds } from '../mercator.js';
import type { Lines } from './write.js';

export interface Body {
  bytes: Uint8Array;
  /** Set if the bytes are gzip: the most that they may unpack to. */
  gunzipLimit?: number;
}

export interface WriteRules {
  /** The property that holds each feature's id. */
  id?: string;
  orderBy?: string;
}

export interface WriteInput extends WriteRules {
  body: Body;
  /** What the body stands for: a layer, any features, ids to delete, or the feature with a key. */
  scope: 'layer' | 'features' | 'ids' | { key: string };
}

export interface ParsedWrite {
  lines: Lines;
  /** A JSON array of the ids, in the order of the body. */
  ids?: string;
  /** Features that another with the same id in the same body took the place of. */
  superseded: number;
  withoutGeometry: number;
}

export type ParseResult = ParsedWrite | { failure: Failure };

export interface BuildRules {
  build: BuildSettings;
  /** Features that do not match it stay out of snapshots. */
  filter?: Filter;
}

export interface Built {
  snapshot: Snapshot;
  summary: SnapshotSummary;
}

/** Features of one snapshot that a task has retired. The array is new if the snapshot had none. */
export interface Retired {
  count: number;
  retiredAt?: Uint32Array;
}

export interface ApplyInput extends BuildRules {
  chunks: Lines[];
  snapshots: LayerSnapshot[];
  /** How many of the newest snapshots go into the new one. */
  absorb: number;
  /** The layer's next version, as `Layer` counts them. */
  tick: number;
}

export interface Additions {
  added: Built[];
  /** The change in the number of features that have whole-number ids. */
  wholeIds: number;
}

export interface AppliedChanges extends Additions {
  /** For each snapshot that stays. */
  retired: Retired[];
  /** Around the old and new shapes, from `packBoxes`. */
  boxes: Int32Array;
  /** A few boxes that cover those. */
  outline: Bounds[];
}

/** Snapshots grow no further, which keeps them well under the builder's limit. */
export const FULL_SNAPSHOT_BYTES = 2 ** 29;
