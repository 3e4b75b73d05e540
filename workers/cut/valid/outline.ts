import { withRoom } from '../../common/grow.js';
import { Paths } from '../paths.js';
import type { EdgeMeasures } from './edge-measures.js';
import type { Faces } from './faces.js';
import type { Graph } from './graph.js';
import { copyCorners } from './tidy.js';

const NONE = -1;

/** Turns the border between covered and open faces into shells and holes. */
export class Outline {
  private readonly result = new Paths();

  /** For each half on the border, the next one in its ring. A ring is named after one of its halves. */
  private successors = new Int32Array(0);
  /** For each half on the present walk, the one before it. */
  private predecessors = new Int32Array(0);
  /** For each node on the present walk, the half by which the walk left it. */
  private leftBy = new Int32Array(0);
  private shells = new Int32Array(0);
  private shellCount = 0;
  /** For each polygon, a linked list of its holes. */
  private firstHole = new Int32Array(0);
  private nextHole = new Int32Array(0);

  constructor(
    private readonly graph: Graph,
    private readonly measures: EdgeMeasures,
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
    const { halfCount } = this.graph;
    const nodeCount = this.graph.nodes.count;
    if (halfCount > this.successors.length) {
      this.successors = withRoom(this.successors, halfCount);
      this.predecessors = withRoom(this.predecessors, this.successors.length);
      this.shells = withRoom(this.shells, this.successors.length);
      this.firstHole = withRoom(this.firstHole, this.successors.length);
      this.nextHole = withRoom(this.nextHole, this.successors.length);
    }
    this.leftBy = withRoom(this.leftBy, nodeCount);
    for (let half = 0; half < halfCount; half++) {
      this.successors[half] = this.firstHole[half] = NONE;
    }
    for (let node = 0; node < nodeCount; node++) this.leftBy[node] = NONE;
    this.shellCount = 0;
    this.result.clear();
  }

  /**
   * Follows the border of one polygon, keeping to its inside where several meet. No ring may touch
   * itself, so whenever the walk returns to a node, the loop that it made is split off as a ring.
   */
  private walkBorder(first: number): void {
    const { graph, faces, successors, predecessors, leftBy } = this;
    const { origin } = graph;
    let half = first;
    let previous = NONE;
    do {
      if (previous !== NONE) successors[previous] = half;
      leftBy[origin[half]] = half;
      predecessors[half] = previous;
      previous = half;
      const loop = leftBy[origin[half ^ 1]];
      if (loop !== NONE) {
        previous = predecessors[loop];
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
      area += this.measures.areaUnder(half);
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

  private write(ring: number, isHole: boolean): void {
    const { result, successors, graph } = this;
    const { origin, firstInner, endInner } = graph;
    const xy = graph.pieces.rings.coordinates;
    const places = graph.nodes.coordinates;
    const start = result.starts[result.count];
    let end = start;
    let half = ring;
    do {
      const first = firstInner[half >> 1] * 2;
      const length = endInner[half >> 1] * 2 - first;
      result.begin((end - start + length + 2) >> 1);
      const { coordinates } = result;
      coordinates[end++] = places[origin[half] * 2];
      coordinates[end++] = places[origin[half] * 2 + 1];
      const step = 2 - 4 * (half & 1);
      const stop = end + length;
      for (let at = first + (half & 1) * (length - 2); end < stop; at += step) {
        coordinates[end++] = xy[at];
        coordinates[end++] = xy[at + 1];
      }
      half = successors[half];
    } while (half !== ring);
    // A ring often runs straight on through a node, above all in a union of squares.
    if (successors[ring] !== ring) end = copyCorners(result.coordinates, start, end, start);
    result.commit(end, isHole);
  }
}
