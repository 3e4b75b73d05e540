import { withRoom } from '../../common/grow.js';

/** Whole numbers in the order of their keys. The built-in sorts allocate or carry no payload. */
export class SortedList {
  keys = new Float64Array(64);
  items = new Int32Array(64);
  count = 0;

  clear(): void {
    this.count = 0;
  }

  add(key: number, item: number): void {
    if (this.count === this.keys.length) {
      this.keys = withRoom(this.keys, this.count + 1);
      this.items = withRoom(this.items, this.keys.length);
    }
    this.keys[this.count] = key;
    this.items[this.count++] = item;
  }

  /** Shell sort, which for the usual short list is a single insertion sort. */
  sort(): void {
    const { keys, items, count } = this;
    let gap = 1;
    while (gap * 32 < count) gap = gap * 3 + 1;
    for (; gap > 0; gap = (gap / 3) | 0) {
      for (let next = gap; next < count; next++) {
        const key = keys[next];
        const item = items[next];
        let at = next;
        for (; at >= gap && keys[at - gap] > key; at -= gap) {
          keys[at] = keys[at - gap];
          items[at] = items[at - gap];
        }
        keys[at] = key;
        items[at] = item;
      }
    }
  }
}
