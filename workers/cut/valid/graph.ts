import { withRoom } from '../../common/grow.js';
import { spend } from './effort.js';
import { angleOf } from './exact.js';
import type { Nodes } from './nodes.js';
import type { Pieces } from './pieces.js';

const NONE = -1;

/**
 * The rings as a planar graph. An edge is a whole stretch of a ring from one node to the next, so
 * the graph grows with the faults, not with the points. Stretches that coincide share one edge.
 * Edge `e` has two halves: `2 * e` runs as its ring does, and its twin `2 * e + 1` runs back.
 */
export class Graph {
  halfCount = 0;
  /** For each half, the node that it leaves. */
  origin = new Int32Array(0);
  /** For each edge, the range of the rings' points that lie between its nodes. */
  firstInner = new Int32Array(0);
  endInner = new Int32Array(0);
  /** For each edge, a linked list of the stretches that run along it. */
  firstStretch = new Int32Array(0);
  nextStretch = new Int32Array(0);
  /** For each stretch, its ring, and the half that runs its way, if any. */
  ringOf = new Int32Array(0);
  halfOf = new Int32Array(0);
  /** The stretch that leads on from the start of each segment, and from each stop. */
  stretchFromStart = new Int32Array(0);
  stretchFromStop = new Int32Array(0);

  private stretchCount = 0;
  /** For each node, a linked list of the halves that leave it, in clockwise order. */
  private firstSpoke = new Int32Array(0);
  private nextSpoke = new Int32Array(0);
  private angles = new Float64Array(0);

  constructor(
    readonly pieces: Pieces,
    readonly nodes: Nodes,
  ) {}

  build(): void {
    this.reset();
    for (let ring = 0; ring < this.pieces.rings.count; ring++) {
      if (this.nodes.isTouched[ring]) this.addTouchedRing(ring);
      else this.addLoneRing(ring);
    }
  }

  /** The half that comes next around the face on the left of `half`. */
  after(half: number): number {
    const spoke = this.nextSpoke[half ^ 1];
    return spoke === NONE ? this.firstSpoke[this.origin[half ^ 1]] : spoke;
  }

  private reset(): void {
    const { pieces, nodes } = this;
    const mostStretches = pieces.segmentCount + nodes.stopCount;
    if (mostStretches > this.halfOf.length) {
      const room = (this.halfOf = withRoom(this.halfOf, mostStretches)).length;
      this.ringOf = withRoom(this.ringOf, room);
      this.firstInner = withRoom(this.firstInner, room);
      this.endInner = withRoom(this.endInner, room);
      this.firstStretch = withRoom(this.firstStretch, room);
      this.nextStretch = withRoom(this.nextStretch, room);
      this.stretchFromStart = withRoom(this.stretchFromStart, room);
      this.stretchFromStop = withRoom(this.stretchFromStop, room);
      this.origin = withRoom(this.origin, room * 2);
      this.nextSpoke = withRoom(this.nextSpoke, room * 2);
      this.angles = withRoom(this.angles, room * 2);
    }
    const mostNodes = nodes.count + pieces.rings.count;
    this.firstSpoke = withRoom(this.firstSpoke, mostNodes).fill(NONE, 0, mostNodes);
    this.halfCount = this.stretchCount = 0;
  }

  /** A ring that touches nothing is one edge, each half of which follows itself. */
  private addLoneRing(ring: number): void {
    const { coordinates: xy, starts } = this.pieces.rings;
    const first = starts[ring] >> 1;
    const end = starts[ring + 1] >> 1;
    const node = this.nodes.add(xy[first * 2], xy[first * 2 + 1]);
    const half = this.addEdge(node, first + 1, end, node);
    this.nextSpoke[half] = half + 1;
    this.nextSpoke[half + 1] = half;
    for (let segment = first; segment < end; segment++)
      this.stretchFromStart[segment] = this.stretchCount;
    this.addStretch(ring, half);
  }

  private addTouchedRing(ring: number): void {
    const { nodes, stretchFromStart } = this;
    const { atStart, firstStop, nextStop, stopNodes } = nodes;
    const { coordinates: xy, starts } = this.pieces.rings;
    const first = starts[ring] >> 1;
    const end = starts[ring + 1] >> 1;
    const firstNode =
      atStart[first] === NONE ? nodes.add(xy[first * 2], xy[first * 2 + 1]) : atStart[first];
    let node = firstNode;
    let inner = first + 1;
    for (let segment = first; segment < end; segment++) {
      if (atStart[segment] !== NONE && segment > first) {
        this.connect(ring, node, inner, segment, atStart[segment]);
        node = atStart[segment];
        inner = segment + 1;
      }
      stretchFromStart[segment] = this.stretchCount;
      if (firstStop[segment] === NONE) continue;
      nodes.sortStops(segment);
      for (let stop = firstStop[segment]; stop !== NONE; stop = nextStop[stop]) {
        this.connect(ring, node, inner, segment + 1, stopNodes[stop]);
        this.stretchFromStop[stop] = this.stretchCount;
        node = stopNodes[stop];
        inner = segment + 1;
      }
    }
    this.connect(ring, node, inner, end, firstNode);
  }

  /** Adds the stretch that runs from a node through the points `first` up to `end` to another. */
  private connect(ring: number, from: number, first: number, end: number, to: number): void {
    // Snapping can fold two segments into a spike, which bounds nothing.
    if (from === to && end - first === 1) return this.addStretch(ring, NONE);
    const xy = first === end ? this.nodes.coordinates : this.pieces.rings.coordinates;
    const half = this.attach(this.halfCount, from, xy, first === end ? to : first);
    if (half === this.halfCount) {
      this.attach(half + 1, to, xy, first === end ? from : end - 1);
      this.addEdge(from, first, end, to);
    }
    this.addStretch(ring, half);
  }

  /** Makes `half` a spoke of a node and returns it, or returns the spoke that already runs there. */
  private attach(half: number, node: number, xy: Int32Array, towards: number): number {
    const { angles, firstSpoke, nextSpoke } = this;
    const places = this.nodes.coordinates;
    const angle = angleOf(
      xy[towards * 2] - places[node * 2],
      xy[towards * 2 + 1] - places[node * 2 + 1],
    );
    let before = NONE;
    let spoke = firstSpoke[node];
    for (; spoke !== NONE && angles[spoke] >= angle; spoke = nextSpoke[spoke]) {
      if (angles[spoke] === angle) return spoke;
      before = spoke;
      spend(1);
    }
    if (before === NONE) firstSpoke[node] = half;
    else nextSpoke[before] = half;
    nextSpoke[half] = spoke;
    angles[half] = angle;
    return half;
  }

  private addEdge(from: number, first: number, end: number, to: number): number {
    const half = this.halfCount;
    this.halfCount += 2;
    this.origin[half] = from;
    this.origin[half + 1] = to;
    this.firstInner[half >> 1] = first;
    this.endInner[half >> 1] = end;
    this.firstStretch[half >> 1] = NONE;
    return half;
  }

  private addStretch(ring: number, half: number): void {
    const stretch = this.stretchCount++;
    this.ringOf[stretch] = ring;
    this.halfOf[stretch] = half;
    if (half === NONE) return;
    this.nextStretch[stretch] = this.firstStretch[half >> 1];
    this.firstStretch[half >> 1] = stretch;
  }
}
