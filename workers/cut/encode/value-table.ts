import { withRoom } from '../../common/grow.js';
import type { Value } from '../../common/layer.js';
import { ValueDictionary } from '../../snapshot/values.js';
import type { CutRequest, Scan } from '../request.js';

const NO_NUMBER = -1;

/** A layer's table of values (MVT 2.1, 4.1), filled in the order of first use. */
export class ValueTable {
  private readonly dictionary = new ValueDictionary();
  /** From the number that a value has across scans, to its index in the table. */
  private indexes = new Int32Array(4096);
  /**
   * The way back. An entry of `indexes` holds only if this agrees, so that array, which is as long
   * as the layer has values, never needs clearing.
   */
  private numbers = new Int32Array(1024);
  private count = 0;
  /** The values of a lone snapshot are distinct already, so they can be copied later, in bulk. */
  private areDistinct = true;
  private copied = 0;

  begin({ valueCount, scans, hasClusters }: CutRequest): void {
    this.dictionary.clear();
    this.count = this.copied = 0;
    this.areDistinct = !hasClusters && valueCount === scans.at(0)?.view.valueCount;
    if (valueCount > this.indexes.length)
      this.indexes = new Int32Array(Math.ceil(valueCount * 1.25));
  }

  indexOf(scan: Scan, value: number): number {
    const number = scan.firstValue + value;
    const known = this.indexes[number];
    if (known < this.count && this.numbers[known] === number) return known;
    const index = this.areDistinct
      ? this.count
      : this.dictionary.numberOfCopy(scan.view.sections, value);
    this.note(index, number);
    return (this.indexes[number] = index);
  }

  /** For a value that is in no snapshot. */
  indexOfOwn(value: Value): number {
    const index = this.dictionary.numberOf(value);
    this.note(index, NO_NUMBER);
    return index;
  }

  /** The `Layer.values` fields so far. */
  bytes({ scans }: CutRequest): Uint8Array {
    const { pbf } = this.dictionary;
    if (this.areDistinct) this.copyPending(scans[0]);
    return pbf.buf.subarray(0, pbf.pos);
  }

  private note(index: number, number: number): void {
    if (index === this.count) this.count++;
    if (index === this.numbers.length) this.numbers = withRoom(this.numbers, index + 1);
    this.numbers[index] = number;
  }

  /** The first loop is short, so the processor waits for many values at once rather than in turn. */
  private copyPending({ view }: Scan): void {
    const { numbers, count } = this;
    const { pbf } = this.dictionary;
    const { valueStarts } = view.sections;
    let length = 0;
    for (let i = this.copied; i < count; i++)
      length += valueStarts[numbers[i] + 1] - valueStarts[numbers[i]];
    pbf.realloc(length + 4);

    // Four bytes at a time: what is copied beyond a value's end is overwritten by the next.
    const from = view.valueWords;
    const to = pbf.dataView;
    let at = pbf.pos;
    for (let i = this.copied; i < count; i++) {
      const start = valueStarts[numbers[i]];
      const size = valueStarts[numbers[i] + 1] - start;
      for (let done = 0; done < size; done += 4)
        to.setInt32(at + done, from.getInt32(start + done, true), true);
      at += size;
    }
    pbf.pos = at;
    this.copied = count;
  }
}
