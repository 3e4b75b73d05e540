import type { Bounds } from '../../workers/common/mercator.js';

/** The data of a message of `/_/events`. */
export interface ChangeEvent {
  source: string;
  version: number;
  /** Where tiles changed. If absent, any tile may have changed, and the TileJSON too. */
  boxes?: Bounds[];
  /** The source is no longer served. */
  removed?: true;
}
