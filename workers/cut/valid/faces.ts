import { withRoom } from '../../common/grow.js';
import { Coverage } from './coverage.js';
import { spend } from './effort.js';
import { xAtRow } from './exact.js';
import type { Graph } from './graph.js';
import { NONE } from './nodes.js';
import type { Segments } from './segments.js';
import { SortedList } from './sorted-list.js';

const UNKNOWN = 0;
const OPEN = 1;
const COVERED = 2;

const CROSSING_STEPS = 8;

/**
 * Finds out which faces of the graph are covered, and which of those hang together as one polygon.
 * A face here is one closed walk along halves, named after its first half.
 */
export class Faces {
  /** For each half, the face on its left. */
  private faceOf = new Int32Array(0);
  private states = new Uint8Array(0);
  /** A union-find forest over covered faces. */
  private parents = new Int32Array(0);

  private readonly coverage = new Coverage();
  private readonly crossings = new SortedList();

  constructor(
    private readonly segments: Segments,
    private readonly graph: Graph,
  ) {}

  classify(): void {
    this.walkFaces();
    this.coverage.reset(this.segments.rings);
    const { faceOf, states } = this;
    for (let half = 0; half < this.graph.halfCount; half += 2) {
      if (states[faceOf[half]] === UNKNOWN || states[faceOf[half + 1]] === UNKNOWN)
        this.scanAcross(half);
    }
    for (let half = 0; half < this.graph.halfCount; half += 2) {
      if (this.isCovered(half) && this.isCovered(half + 1))
        this.join(faceOf[half], faceOf[half + 1]);
    }
  }

  /** Whether the feature covers what lies on the left of a half. */
  isCovered(half: number): boolean {
    return this.states[this.faceOf[half]] === COVERED;
  }

  /** A number below the count of halves that is the same for all halves around one polygon. */
  polygonOf(half: number): number {
    return this.rootOf(this.faceOf[half]);
  }

  private walkFaces(): void {
    const { graph } = this;
    if (graph.halfCount > this.faceOf.length) {
      this.faceOf = withRoom(this.faceOf, graph.halfCount);
      this.states = withRoom(this.states, this.faceOf.length);
      this.parents = withRoom(this.parents, this.faceOf.length);
    }
    const { faceOf, states, parents } = this;
    for (let half = 0; half < graph.halfCount; half++) faceOf[half] = NONE;
    for (let face = 0; face < graph.halfCount; face++) {
      states[face] = UNKNOWN;
      parents[face] = face;
      for (let half = face; faceOf[half] === NONE; half = graph.after(half)) faceOf[half] = face;
    }
  }

  /** A level edge crosses no row, but a face with any area has another edge that does. */
  private scanAcross(half: number): void {
    const { points, firstPoint } = this.graph;
    const y = points[firstPoint[half] * 2 + 1];
    for (let point = firstPoint[half] + 1; point <= firstPoint[half + 1]; point++) {
      const nextY = points[point * 2 + 1];
      if (nextY !== y) return this.scanRow(nextY > y ? y : y - 1);
    }
  }

  /** Travels east between `row` and `row + 1`, where no point lies, and settles each face on the way. */
  private scanRow(row: number): void {
    const { crossings, coverage, faceOf, states } = this;
    const { points, halfAt } = this.graph;
    this.findCrossings(row);
    let behind = NONE;
    for (let rank = 0; rank < crossings.count; rank++) {
      const segment = crossings.items[rank];
      const point = this.pointBefore(segment, row);
      const falls = points[point * 2 + 1] > row ? 1 : 0;
      coverage.cross(this.segments.ringOf[segment], falls * 2 - 1);
      if (rank + 1 < crossings.count && crossings.keys[rank + 1] === crossings.keys[rank]) continue;

      const rising = halfAt[point] ^ falls;
      if (behind === NONE) states[faceOf[rising]] = OPEN;
      else this.join(behind, faceOf[rising]);
      if (behind !== NONE) states[faceOf[rising]] = COVERED;
      states[faceOf[rising ^ 1]] = coverage.isCovered ? COVERED : OPEN;
      behind = coverage.isCovered ? faceOf[rising ^ 1] : NONE;
    }
  }

  private findCrossings(row: number): void {
    const { segments, crossings } = this;
    const { bandStarts, entries } = segments;
    const { points, halfAt } = this.graph;
    const band = segments.bandOf(row);
    crossings.clear();
    for (let at = bandStarts[band]; at < bandStarts[band + 1]; at++) {
      if (!segments.spansRow(entries[at], row)) continue;
      const point = this.pointBefore(entries[at], row);
      if (halfAt[point] === NONE) continue;
      const from = point * 2;
      crossings.add(
        xAtRow(points[from], points[from + 1], points[from + 2], points[from + 3], row),
        entries[at],
      );
    }
    spend(bandStarts[band + 1] - bandStarts[band] + crossings.count * CROSSING_STEPS);
    crossings.sort();
  }

  /** The last point on a segment before it crosses a row. Snapping never makes it turn back. */
  private pointBefore(segment: number, row: number): number {
    const { points, pointOf } = this.graph;
    const first = pointOf[segment];
    const startsBeyond = points[first * 2 + 1] > row;
    let point = first;
    while (points[point * 2 + 3] > row === startsBeyond) point++;
    if (point > first) spend(point - first);
    return point;
  }

  private rootOf(face: number): number {
    const { parents } = this;
    while (parents[face] !== face) face = parents[face] = parents[parents[face]];
    return face;
  }

  private join(one: number, other: number): void {
    if (one !== other) this.parents[this.rootOf(other)] = this.rootOf(one);
  }
}
