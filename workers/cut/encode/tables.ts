import { PbfWriter } from 'pbf';
import { withRoom } from '../../common/grow.js';
import { ValueDictionary } from '../../snapshot/values.js';
import type { CutRequest, Scan } from '../request.js';

const LAYER_KEYS = 3;
const UNSEEN = -1;

/** A layer's tables of keys and values (MVT 2.1, 4.1), filled in the order of first use. */
export class Tables {
  readonly keys = new PbfWriter();
  readonly values = new ValueDictionary();
  private readonly keysByName = new Map<string, number>();
  /** From the numbers that keys and values have across scans, to those that they have in the tile. */
  private keyIndexes = new Int32Array(256);
  private valueIndexes = new Int32Array(4096);
  /**
   * The way back, for values. An entry of `valueIndexes` holds only if this agrees, so that array,
   * which is as long as the layer has values, never needs clearing.
   */
  private valueNumbers = new Int32Array(1024);
  private valueCount = 0;
  private mayRepeat = false;

  begin({ keyCount, valueCount, scans, hasClusters }: CutRequest): void {
    this.keys.pos = this.valueCount = 0;
    this.keysByName.clear();
    this.values.clear();
    this.keyIndexes = withRoom(this.keyIndexes, keyCount).fill(UNSEEN, 0, keyCount);
    if (valueCount > this.valueIndexes.length)
      this.valueIndexes = new Int32Array((valueCount * 1.25) >>> 0);
    // The values of one snapshot are distinct already.
    this.mayRepeat = hasClusters || valueCount > (scans.at(0)?.view.valueCount ?? 0);
  }

  get byteLength(): number {
    return this.keys.pos + this.values.pbf.pos;
  }

  keyIndex(scan: Scan, key: number): number {
    const index = this.keyIndexes[scan.firstKey + key];
    if (index !== UNSEEN) return index;
    return (this.keyIndexes[scan.firstKey + key] = this.indexOfName(scan.view.keys[key]));
  }

  indexOfName(name: string): number {
    let index = this.keysByName.get(name);
    if (index === undefined) {
      this.keysByName.set(name, (index = this.keysByName.size));
      this.keys.writeStringField(LAYER_KEYS, name);
    }
    return index;
  }

  valueIndex(scan: Scan, value: number): number {
    const number = scan.firstValue + value;
    const known = this.valueIndexes[number];
    if (known < this.valueCount && this.valueNumbers[known] === number) return known;

    const { valueBytes, valueStarts } = scan.view.sections;
    const start = valueStarts[value];
    const index = this.values.numberOfCopy(
      valueBytes,
      start,
      valueStarts[value + 1],
      !this.mayRepeat,
    );
    this.note(index, number);
    return (this.valueIndexes[number] = index);
  }

  /** For a value that is in no snapshot. */
  indexOfValue(value: string | number | boolean): number {
    const index = this.values.numberOf(value);
    this.note(index, UNSEEN);
    return index;
  }

  private note(index: number, number: number): void {
    if (index === this.valueCount) this.valueCount++;
    if (index === this.valueNumbers.length)
      this.valueNumbers = withRoom(this.valueNumbers, index + 1);
    this.valueNumbers[index] = number;
  }
}
