import { withRoom } from '../../common/grow.js';
import { Paths } from '../paths.js';
import type { Faces } from './faces.js';
import type { Graph } from './graph.js';
import { NONE } from './nodes.js';
import { isInLine } from './tidy.js';

/** Turns the border between covered and open faces into shells and holes. */
export class Outline {
  private readonly result = new Paths();

  /** For each half on the border, the next one in its ring. A ring is named after one of its halves. */
  private successors = new Int32Array(0);
  /** For each node on the present walk, the half by which the walk left it. */
  private leftBy = new Int32Array(0);
  private shells = new Int32Array(0);
  private shellCount = 0;
  /** For each polygon, a linked list of its holes. */
  private firstHole = new Int32Array(0);
  private nextHole = new Int32Array(0);

  constructor(
    private readonly graph: Graph,
    private readonly faces: Faces,
  ) {}

  trace(): Paths {
    const { graph, faces, result } = this;
    this.reset();
    for (let half = 0; half < graph.halfCount; half++) {
      const isBorder = faces.isCovered(half) && !faces.isCovered(half ^ 1);
      if (isBorder && this.successors[half] === NONE) this.walkBorder(half);
    }
    for (let rank = 0; rank < this.shellCount; rank++) {
      const shell = this.shells[rank];
      this.write(shell, false);
      for (
        let hole = this.firstHole[faces.polygonOf(shell)];
        hole !== NONE;
        hole = this.nextHole[hole]
      ) {
        this.write(hole, true);
      }
    }
    return result;
  }

  private reset(): void {
    const { halfCount, nodeCount } = this.graph;
    if (halfCount > this.successors.length) {
      this.successors = withRoom(this.successors, halfCount);
      this.shells = withRoom(this.shells, this.successors.length);
      this.firstHole = withRoom(this.firstHole, this.successors.length);
      this.nextHole = withRoom(this.nextHole, this.successors.length);
    }
    this.leftBy = withRoom(this.leftBy, nodeCount);
    for (let half = 0; half < halfCount; half++)
      this.successors[half] = this.firstHole[half] = NONE;
    for (let node = 0; node < nodeCount; node++) this.leftBy[node] = NONE;
    this.shellCount = 0;
    this.result.clear();
  }

  /**
   * Follows the border of one polygon, keeping to its inside where several meet. No ring may touch
   * itself, so whenever the walk returns to a node, the loop that it made is split off as a ring.
   */
  private walkBorder(first: number): void {
    const { graph, faces, successors, leftBy } = this;
    const { origin } = graph;
    let half = first;
    let previous = NONE;
    do {
      if (previous !== NONE) successors[previous] = half;
      leftBy[origin[half]] = half;
      // Until a half is in a ring, its slot in `nextHole` holds the way back.
      this.nextHole[half] = previous;
      previous = half;
      const loop = leftBy[origin[half ^ 1]];
      if (loop !== NONE) {
        previous = this.nextHole[loop];
        successors[half] = loop;
        this.keepRing(loop);
      }
      half = graph.after(half);
      while (faces.isCovered(half ^ 1)) half = graph.after(half ^ 1);
    } while (half !== first);
  }

  private keepRing(ring: number): void {
    let area = 0;
    let half = ring;
    do {
      this.leftBy[this.graph.origin[half]] = NONE;
      area += this.areaUnder(half);
      half = this.successors[half];
    } while (half !== ring);

    if (area > 0) {
      this.shells[this.shellCount++] = ring;
    } else {
      const polygon = this.faces.polygonOf(ring);
      this.nextHole[ring] = this.firstHole[polygon];
      this.firstHole[polygon] = ring;
    }
  }

  /** A half's share in twice the area of its ring. */
  private areaUnder(half: number): number {
    const { points, firstPoint } = this.graph;
    const end = firstPoint[half | 1] * 2;
    let area = 0;
    for (let at = firstPoint[half & ~1] * 2; at < end; at += 2) {
      area += points[at] * points[at + 3] - points[at + 2] * points[at + 1];
    }
    return half & 1 ? -area : area;
  }

  private write(ring: number, isHole: boolean): void {
    const { result, successors } = this;
    const { points, firstPoint } = this.graph;
    let length = 0;
    let half = ring;
    do {
      const next = successors[half];
      const step = half & 1 ? -2 : 2;
      const from = firstPoint[half] * 2;
      const to = firstPoint[half ^ 1] * 2;
      const beyond = firstPoint[next] * 2 + (next & 1 ? -2 : 2);
      // A node at which the ring runs straight on is left out.
      const end = isInLine(points, to - step, to, beyond) ? to : to + step;
      let out = result.begin((length + Math.abs(to - from)) >> 1) + length;
      const { coordinates } = result;
      for (let at = from + step; at !== end; at += step, length += 2) {
        coordinates[out++] = points[at];
        coordinates[out++] = points[at + 1];
      }
      half = next;
    } while (half !== ring);
    result.commit(result.starts[result.count] + length, isHole);
  }
}
