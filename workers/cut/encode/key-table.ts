import { PbfWriter } from 'pbf';
import { withRoom } from '../../common/grow.js';
import type { CutRequest, Scan } from '../request.js';

const LAYER_KEYS = 3;
const UNSEEN = -1;

/** A layer's table of keys (MVT 2.1, 4.1), filled in the order of first use. */
export class KeyTable {
  private readonly pbf = new PbfWriter();
  /** From the number that a key has across scans, to its index in the table. */
  private indexes = new Int32Array(256);
  private count = 0;
  /** Needed only if one name can come by two ways. */
  private byName: Map<string, number> | undefined;

  begin({ keyCount, scans, hasClusters }: CutRequest): void {
    this.pbf.pos = this.count = 0;
    this.indexes = withRoom(this.indexes, keyCount).fill(UNSEEN, 0, keyCount);
    const areDistinct = !hasClusters && keyCount === scans.at(0)?.view.keys.length;
    this.byName = areDistinct ? undefined : new Map();
  }

  indexOf(scan: Scan, key: number): number {
    const index = this.indexes[scan.firstKey + key];
    if (index !== UNSEEN) return index;
    return (this.indexes[scan.firstKey + key] = this.indexOfName(scan.view.keys[key]));
  }

  indexOfName(name: string): number {
    const known = this.byName?.get(name);
    if (known !== undefined) return known;
    this.byName?.set(name, this.count);
    this.pbf.writeStringField(LAYER_KEYS, name);
    return this.count++;
  }

  /** The `Layer.keys` fields so far. */
  bytes(): Uint8Array {
    return this.pbf.buf.subarray(0, this.pbf.pos);
  }
}
