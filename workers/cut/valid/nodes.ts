import { withRoom } from '../../common/grow.js';
import type { Pieces } from './pieces.js';
import { SortedList } from './sorted-list.js';

const NONE = -1;

/** The points at which rings meet, and where each segment passes through them. */
export class Nodes {
  count = 0;
  /** x and y of each node. */
  coordinates = new Int32Array(128);
  /** 1 for a node whose pixel draws in every segment that meets it. */
  isHot = new Uint8Array(64);
  hot = new Int32Array(64);
  hotCount = 0;

  /** 1 for each ring that passes through a node. */
  isTouched = new Uint8Array(0);
  /** For each segment, the node at its start. */
  atStart = new Int32Array(0);
  /** For each segment, a linked list of the nodes between its ends. */
  firstStop = new Int32Array(0);
  stopNodes = new Int32Array(64);
  nextStop = new Int32Array(64);
  stopCount = 0;

  /** An open-addressed table of nodes by place. Only the first `2 ** slotBits` slots are in use. */
  private slots = new Int32Array(64);
  private slotBits = 0;
  private readonly order = new SortedList();

  constructor(private readonly pieces: Pieces) {}

  clear(): void {
    const { segmentCount, rings } = this.pieces;
    this.count = this.hotCount = this.stopCount = 0;
    this.atStart = withRoom(this.atStart, segmentCount).fill(NONE, 0, segmentCount);
    this.firstStop = withRoom(this.firstStop, segmentCount).fill(NONE, 0, segmentCount);
    this.isTouched = withRoom(this.isTouched, rings.count).fill(0, 0, rings.count);
    this.rehash(5);
  }

  /** The node at a place, made if there is none. */
  at(x: number, y: number): number {
    const slot = this.slotOf(x, y);
    if (this.slots[slot] !== NONE) return this.slots[slot];
    const node = (this.slots[slot] = this.add(x, y));
    if (this.count * 2 > 1 << this.slotBits) this.rehash(this.slotBits + 2);
    return node;
  }

  /** A node for a place that only one ring passes. `at` may not find it. */
  add(x: number, y: number): number {
    const node = this.count++;
    if (node === this.isHot.length) {
      this.isHot = withRoom(this.isHot, node + 1);
      this.hot = withRoom(this.hot, this.isHot.length);
      this.coordinates = withRoom(this.coordinates, this.isHot.length * 2);
    }
    this.coordinates[node * 2] = x;
    this.coordinates[node * 2 + 1] = y;
    this.isHot[node] = 0;
    return node;
  }

  heat(x: number, y: number): void {
    const node = this.at(x, y);
    if (this.isHot[node]) return;
    this.isHot[node] = 1;
    this.hot[this.hotCount++] = node;
  }

  /** Makes a segment pass through a node. Its end is left to the segment that starts there. */
  pin(segment: number, node: number): void {
    const xy = this.pieces.rings.coordinates;
    const end = this.pieces.next[segment];
    const x = this.coordinates[node * 2];
    const y = this.coordinates[node * 2 + 1];
    this.isTouched[this.pieces.ringOf[segment]] = 1;
    if (x === xy[segment * 2] && y === xy[segment * 2 + 1]) {
      this.atStart[segment] = node;
    } else if (x !== xy[end * 2] || y !== xy[end * 2 + 1]) {
      const stop = this.stopCount++;
      if (stop === this.stopNodes.length) {
        this.stopNodes = withRoom(this.stopNodes, stop + 1);
        this.nextStop = withRoom(this.nextStop, this.stopNodes.length);
      }
      this.stopNodes[stop] = node;
      this.nextStop[stop] = this.firstStop[segment];
      this.firstStop[segment] = stop;
    }
  }

  /** Puts the stops of a segment in the order in which it passes them, and drops repeats. */
  sortStops(segment: number): void {
    const { coordinates, firstStop, nextStop, stopNodes, order } = this;
    if (nextStop[firstStop[segment]] === NONE) return;
    const xy = this.pieces.rings.coordinates;
    order.clear();
    for (let stop = firstStop[segment]; stop !== NONE; stop = nextStop[stop]) {
      const dx = coordinates[stopNodes[stop] * 2] - xy[segment * 2];
      const dy = coordinates[stopNodes[stop] * 2 + 1] - xy[segment * 2 + 1];
      order.add(Math.abs(dx) + Math.abs(dy), stop);
    }
    order.sort();
    let first = NONE;
    for (let rank = order.count - 1; rank >= 0; rank--) {
      const stop = order.items[rank];
      if (first !== NONE && stopNodes[stop] === stopNodes[first]) continue;
      nextStop[stop] = first;
      first = stop;
    }
    firstStop[segment] = first;
  }

  private slotOf(x: number, y: number): number {
    const { slots, slotBits, coordinates } = this;
    let slot = Math.imul((x << 16) ^ y, 0x9e3779b1) >>> (32 - slotBits);
    for (let node = slots[slot]; node !== NONE; node = slots[slot]) {
      if (coordinates[node * 2] === x && coordinates[node * 2 + 1] === y) break;
      slot = (slot + 1) & ((1 << slotBits) - 1);
    }
    return slot;
  }

  private rehash(slotBits: number): void {
    this.slotBits = slotBits;
    this.slots = withRoom(this.slots, 1 << slotBits).fill(NONE, 0, 1 << slotBits);
    for (let node = 0; node < this.count; node++) {
      this.slots[this.slotOf(this.coordinates[node * 2], this.coordinates[node * 2 + 1])] = node;
    }
  }
}
