import { withRoom } from '../../common/grow.js';
import { Coverage } from './coverage.js';
import type { EdgeMeasures } from './edge-measures.js';
import type { Graph } from './graph.js';
import type { Lookout } from './lookout.js';

const NONE = -1;

const UNKNOWN = 0;
const OPEN = 1;
const COVERED = 2;

/**
 * Finds out which faces of the graph are covered, and which of those hang together as one polygon.
 * A face here is one closed walk along halves, named after its first half. A walk around the
 * outside of a group of edges encloses nothing: it is a guest of the face in which the group lies.
 */
export class Faces {
  /** For each half, the face on its left. */
  private faceOf = new Int32Array(0);
  private states = new Uint8Array(0);
  /** For each face, a linked list of its guests. */
  private firstGuest = new Int32Array(0);
  private nextGuest = new Int32Array(0);
  /** A union-find forest in which each polygon is one tree. */
  private parents = new Int32Array(0);
  private stack = new Int32Array(0);
  private readonly coverage = new Coverage();

  constructor(
    private readonly graph: Graph,
    private readonly measures: EdgeMeasures,
    private readonly lookout: Lookout,
  ) {}

  classify(): void {
    this.reset();
    const guestCount = this.findGuests();
    this.explore(this.findHosts(guestCount));
  }

  /** Whether the feature covers what lies on the left of a half. */
  isCovered(half: number): boolean {
    return this.states[this.faceOf[half]] === COVERED;
  }

  /** A number below the count of halves that is the same for all halves around one polygon. */
  polygonOf(half: number): number {
    const { parents } = this;
    let face = this.faceOf[half];
    while (parents[face] !== face) face = parents[face] = parents[parents[face]];
    return face;
  }

  private reset(): void {
    const { halfCount, pieces } = this.graph;
    if (halfCount > this.faceOf.length) {
      const room = (this.faceOf = withRoom(this.faceOf, halfCount)).length;
      this.states = withRoom(this.states, room);
      this.firstGuest = withRoom(this.firstGuest, room);
      this.nextGuest = withRoom(this.nextGuest, room);
      this.parents = withRoom(this.parents, room);
      this.stack = withRoom(this.stack, room * 2);
    }
    const { faceOf, states, firstGuest, parents } = this;
    for (let half = 0; half < halfCount; half++) {
      faceOf[half] = firstGuest[half] = NONE;
      states[half] = UNKNOWN;
      parents[half] = half;
    }
    this.coverage.reset(pieces.rings);
  }

  /** Walks all faces, stacks the westernmost half of each guest, and returns their number. */
  private findGuests(): number {
    const { graph, measures, faceOf, stack } = this;
    const { westX } = measures;
    let guestCount = 0;
    for (let face = 0; face < graph.halfCount; face++) {
      if (faceOf[face] !== NONE) continue;
      let area = 0;
      let west = face;
      let half = face;
      do {
        faceOf[half] = face;
        area += measures.areaUnder(half);
        if (westX[half >> 1] < westX[west >> 1]) west = half;
        half = graph.after(half);
      } while (half !== face);
      if (area <= 0) stack[guestCount++] = west;
    }
    return guestCount;
  }

  /** Lists each guest with its host, and returns the list of those that have none. */
  private findHosts(guestCount: number): number {
    const { faceOf, firstGuest, nextGuest, parents, stack } = this;
    const { westX, westY } = this.measures;
    let outermost = NONE;
    for (let rank = 0; rank < guestCount; rank++) {
      const west = stack[rank];
      const guest = faceOf[west];
      const seen = this.lookout.lookWest(westX[west >> 1], westY[west >> 1]);
      if (seen === NONE) {
        nextGuest[guest] = outermost;
        outermost = guest;
      } else {
        const host = (parents[guest] = faceOf[seen]);
        nextGuest[guest] = firstGuest[host];
        firstGuest[host] = guest;
      }
    }
    return outermost;
  }

  /**
   * Visits all faces depth first, and counts the rings that it crosses on the way in and out.
   * The stack holds a half to go over into its face, or its complement for the way back.
   */
  private explore(outermost: number): void {
    const { faceOf, states, stack } = this;
    let top = this.enterGuests(outermost, 0);
    while (top > 0) {
      const half = stack[--top];
      if (half < 0) {
        this.cross(~half ^ 1);
      } else if (states[faceOf[half]] === UNKNOWN) {
        this.cross(half);
        stack[top++] = ~half;
        top = this.enterGuests(this.firstGuest[faceOf[half]], this.enter(faceOf[half], top));
      }
    }
  }

  /** Enters a list of guests, and theirs. Returns the new top of the stack. */
  private enterGuests(guest: number, top: number): number {
    const { firstGuest, nextGuest } = this;
    while (guest !== NONE) {
      top = this.enter(guest, top);
      // Its own guests lie in the same face, so they join the list.
      let rest = nextGuest[guest];
      for (let other = firstGuest[guest]; other !== NONE;) {
        const following = nextGuest[other];
        nextGuest[other] = rest;
        rest = other;
        other = following;
      }
      guest = rest;
    }
    return top;
  }

  /** Settles a face, and stacks the ways to its neighbours. Returns the new top of the stack. */
  private enter(face: number, top: number): number {
    const { graph, faceOf, states, stack } = this;
    const { isCovered } = this.coverage;
    states[face] = isCovered ? COVERED : OPEN;
    let half = face;
    do {
      const beyond = states[faceOf[half ^ 1]];
      if (beyond === UNKNOWN) stack[top++] = half ^ 1;
      else if (beyond === COVERED && isCovered)
        this.parents[this.polygonOf(half)] = this.polygonOf(half ^ 1);
      half = graph.after(half);
    } while (half !== face);
    return top;
  }

  /** Goes over an edge, to the left of the given half. */
  private cross(half: number): void {
    const { firstStretch, nextStretch, ringOf, halfOf } = this.graph;
    for (let stretch = firstStretch[half >> 1]; stretch !== NONE; stretch = nextStretch[stretch]) {
      this.coverage.cross(ringOf[stretch], 1 - 2 * (halfOf[stretch] ^ half));
    }
  }
}
