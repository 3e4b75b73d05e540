import type { Changes, Lines, Outcome, WriteGroup } from '../../workers/common/live/write.js';

/**
 * Where live layers are kept. The store is the only truth: a server learns of every write, its own
 * too, by reading the changes since the version that it holds.
 *
 * A store that is full or out of reach rejects with an `unavailable` UserError.
 */
export interface LiveStore {
  /**
   * Called once, first. Refuses a newer format, untouched. From then on, `onChange` is told of
   * layers that another process may have written, created or removed; needless calls do no harm.
   */
  open(onChange: (layer: string) => void): Promise<void>;

  /** The names of the layers that exist. */
  list(): Promise<string[]>;

  /** Applies the writes in order, in one transaction that is durable when this resolves. */
  write(group: WriteGroup): Promise<Outcome[]>;

  /**
   * What changed after version `since`. The answer is the whole layer if `since` is absent or ahead
   * of the store, if the layer was replaced or removed after it, or if the store no longer knows what
   * was deleted after it. A reader's `since` never goes back, and it has one read open at a time.
   */
  read(layer: string, since?: number): Promise<Changes>;

  /** The stored lines of those features that exist, in any order. */
  get(layer: string, keys: readonly string[]): Promise<Lines>;

  close(): Promise<void>;
}
