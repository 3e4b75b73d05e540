/**
 * Features travel between threads and stores as UTF-8 lines of tab-separated columns, so that the
 * request thread can pass them on unread. Every line ends with a newline, and no column holds a tab,
 * a newline or a NUL.
 *
 *     written:  key ⇥ rank ⇥ feature
 *     stored:   key ⇥ serial ⇥ version ⇥ feature
 *
 * - `key` is the feature's id as text, so 7 and "7" name the same feature.
 * - `feature` is GeoJSON, to be kept as text and byte for byte. If empty, the line is a deletion.
 * - `rank` is a double, the value of the `order_by` property, or empty.
 * - `serial` numbers a layer's features from 1, in the order in which they were created. It stays
 *   while the feature is updated, and is not used again until the layer is replaced or removed.
 * - `version` is the layer's version at the feature's last write.
 */
export type Lines = Uint8Array;

/** `If-Match` or `If-None-Match: *`, checked in the transaction of the write that it guards. */
export interface Condition {
  /** The feature that it is about; the layer if absent. */
  key?: string;
  /** That must be at one of these versions, or exist, or not exist. */
  expect: number[] | 'present' | 'absent';
}

export type Write =
  /**
   * Upserts and deletes. A line is skipped if its rank is lower than the stored feature's. A missing
   * layer is created only if `create` is set.
   */
  | { kind: 'change'; lines: Lines; create: boolean; condition?: Condition }
  /** Creates the layer or empties it, then adds the features. */
  | { kind: 'replace'; lines: Lines; condition?: Condition }
  | { kind: 'remove'; condition?: Condition }
  /** Deletes the features last written more than `afterMs` ago, by the store's clock. */
  | { kind: 'expire'; afterMs: number };

/** Writes to one layer that share a transaction. No write names a key twice. */
export interface WriteGroup {
  layer: string;
  /** The property that ranks come from. If it is not the last group's, stored ranks are forgotten. */
  orderBy?: string;
  writes: Write[];
}

export interface Applied {
  /**
   * The layer's version after the write. `replace`, `remove`, creating the layer and changing any
   * feature each make a write raise it by one. It never starts again, even if the layer is removed.
   */
  version: number;
  createdLayer: boolean;
  created: number;
  updated: number;
  /** Of features that existed. It is 0 for `replace` and `remove`. */
  deleted: number;
  /** For their rank. */
  skipped: number;
}

/** A refused write changes nothing, and the rest of its group goes on. The condition comes first. */
export type Outcome = Applied | { refused: 'condition' | 'no-layer' };

/** A layer at one instant, as a difference from an earlier version or in whole. */
export interface Changes {
  /** 0 if the layer never existed. */
  version: number;
  exists: boolean;
  /** Whether `chunks` hold all features, in place of all that the reader has. */
  whole: boolean;
  /**
   * Stored lines in any order, no line split between chunks. Of several for one key the highest
   * version counts. The serial of a deletion is ignored.
   */
  chunks: Lines[];
}

/** Whether a condition holds for a feature or layer at `version`, or for one that does not exist. */
export function holds({ expect }: Condition, version: number | undefined): boolean {
  if (version === undefined) return expect === 'absent';
  return expect === 'present' || (expect !== 'absent' && expect.includes(version));
}
