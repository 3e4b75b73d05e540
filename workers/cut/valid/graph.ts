import { withRoom } from '../../common/grow.js';
import { spend } from './effort.js';
import { angleOf } from './exact.js';
import { NONE, type Nodes } from './nodes.js';
import type { Segments } from './segments.js';
import { SortedList } from './sorted-list.js';

/**
 * The rings as a planar graph. An edge is a whole stretch of a ring from one node to the next, so
 * the graph grows with the faults, not with the points. Stretches that coincide share one edge.
 * Each edge is two halves that run opposite ways; the twin of `half` is `half ^ 1`.
 */
export class Graph {
  /** x and y of the rings' points with the nodes put in. Here a ring does repeat its first point. */
  points = new Int32Array(0);
  /** For each point, the half that leads on from it along its ring. */
  halfAt = new Int32Array(0);
  /** For each segment, the point at which it starts. */
  pointOf = new Int32Array(0);

  nodeCount = 0;
  halfCount = 0;
  /** For each half, the node and the point that it leaves. */
  origin = new Int32Array(0);
  firstPoint = new Int32Array(0);

  /** For each node, a linked list of the halves that leave it, in clockwise order. */
  private firstSpoke = new Int32Array(0);
  private nextSpoke = new Int32Array(0);
  private angles = new Float64Array(0);

  private readonly stops = new SortedList();
  private lastNode = NONE;
  private lastNodePoint = 0;

  constructor(
    private readonly segments: Segments,
    private readonly nodes: Nodes,
  ) {}

  build(): void {
    this.reserve();
    let point = 0;
    for (let ring = 0; ring < this.segments.rings.count; ring++) point = this.addRing(ring, point);
  }

  /** The half that comes next around the face on the left of `half`. */
  after(half: number): number {
    const spoke = this.nextSpoke[half ^ 1];
    return spoke === NONE ? this.firstSpoke[this.origin[half ^ 1]] : spoke;
  }

  private reserve(): void {
    const { segments, nodes } = this;
    const points = segments.count + segments.rings.count + nodes.stopCount;
    if (points > this.halfAt.length) {
      this.halfAt = withRoom(this.halfAt, points);
      const room = this.halfAt.length;
      this.pointOf = withRoom(this.pointOf, room);
      this.points = withRoom(this.points, room * 2);
      this.origin = withRoom(this.origin, room * 2);
      this.firstPoint = withRoom(this.firstPoint, room * 2);
      this.nextSpoke = withRoom(this.nextSpoke, room * 2);
      this.angles = withRoom(this.angles, room * 2);
    }
    const mostNodes = nodes.count + segments.rings.count;
    this.firstSpoke = withRoom(this.firstSpoke, mostNodes);
    for (let node = 0; node < mostNodes; node++) this.firstSpoke[node] = NONE;
    this.nodeCount = nodes.count;
    this.halfCount = 0;
  }

  /** Returns the next free point. */
  private addRing(ring: number, point: number): number {
    const { points, pointOf } = this;
    const { atStart, firstStop } = this.nodes;
    const { coordinates: xy, starts } = this.segments.rings;
    const first = starts[ring] >> 1;
    const end = starts[ring + 1] >> 1;
    const firstNode = atStart[first] === NONE ? this.nodeCount++ : atStart[first];
    this.lastNode = firstNode;
    this.lastNodePoint = point;
    for (let segment = first; segment < end; segment++) {
      pointOf[segment] = point;
      points[point * 2] = xy[segment * 2];
      points[point * 2 + 1] = xy[segment * 2 + 1];
      if (atStart[segment] !== NONE && segment > first) this.arrive(atStart[segment], point);
      point = firstStop[segment] === NONE ? point + 1 : this.addStops(segment, point);
    }
    points[point * 2] = xy[first * 2];
    points[point * 2 + 1] = xy[first * 2 + 1];
    this.arrive(firstNode, point);
    return point + 1;
  }

  /** Adds the nodes along a segment that starts at `point`, and returns the next free point. */
  private addStops(segment: number, point: number): number {
    const { points, stops } = this;
    const { coordinates, firstStop, nextStop, stopNodes } = this.nodes;
    stops.clear();
    for (let stop = firstStop[segment]; stop !== NONE; stop = nextStop[stop]) {
      const node = stopNodes[stop];
      const dx = coordinates[node * 2] - points[point * 2];
      const dy = coordinates[node * 2 + 1] - points[point * 2 + 1];
      stops.add(Math.abs(dx) + Math.abs(dy), node);
    }
    stops.sort();
    for (let rank = 0; rank < stops.count; rank++) {
      const node = stops.items[rank];
      if (rank > 0 && node === stops.items[rank - 1]) continue;
      point++;
      points[point * 2] = coordinates[node * 2];
      points[point * 2 + 1] = coordinates[node * 2 + 1];
      this.arrive(node, point);
    }
    return point + 1;
  }

  /** Ends the stretch that began at the last node. */
  private arrive(node: number, point: number): void {
    const { halfAt, lastNode, lastNodePoint } = this;
    let half = NONE;
    // Snapping can fold two segments into a spike, which bounds nothing.
    if (node !== lastNode || point - lastNodePoint > 2) {
      half = this.attach(this.halfCount, lastNode, lastNodePoint, lastNodePoint + 1);
      if (half === this.halfCount) {
        this.attach(half ^ 1, node, point, point - 1);
        this.halfCount += 2;
      }
    }
    for (let at = lastNodePoint; at < point; at++) halfAt[at] = half;
    this.lastNode = node;
    this.lastNodePoint = point;
  }

  /** Makes `half` a spoke of a node and returns it, or returns the spoke that already runs there. */
  private attach(half: number, node: number, from: number, towards: number): number {
    const { points, angles, firstSpoke, nextSpoke } = this;
    const angle = angleOf(
      points[towards * 2] - points[from * 2],
      points[towards * 2 + 1] - points[from * 2 + 1],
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
    this.origin[half] = node;
    this.firstPoint[half] = from;
    return half;
  }
}
