import { withRoom } from '../../common/grow.js';
import type { Graph } from './graph.js';

/** What the later stages need of each edge's points, gathered in one pass over them. */
export class EdgeMeasures {
  /** x and y of a westernmost point of each edge. */
  westX = new Int32Array(0);
  westY = new Int32Array(0);
  private areas = new Float64Array(0);

  constructor(private readonly graph: Graph) {}

  /** A half's share in twice the area of any ring that it is part of. */
  areaUnder(half: number): number {
    return this.areas[half >> 1] * (1 - 2 * (half & 1));
  }

  measure(): void {
    const { halfCount, origin, firstInner, endInner, pieces, nodes } = this.graph;
    const xy = pieces.rings.coordinates;
    const places = nodes.coordinates;
    const areas = (this.areas = withRoom(this.areas, halfCount >> 1));
    const westX = (this.westX = withRoom(this.westX, areas.length));
    const westY = (this.westY = withRoom(this.westY, areas.length));
    for (let edge = 0; edge < halfCount >> 1; edge++) {
      let x = places[origin[edge * 2] * 2];
      let y = places[origin[edge * 2] * 2 + 1];
      const lastX = places[origin[edge * 2 + 1] * 2];
      const lastY = places[origin[edge * 2 + 1] * 2 + 1];
      let leastX = x < lastX ? x : lastX;
      let itsY = x < lastX ? y : lastY;
      let area = 0;
      for (let at = firstInner[edge] * 2, end = endInner[edge] * 2; at < end; at += 2) {
        area += x * xy[at + 1] - xy[at] * y;
        x = xy[at];
        y = xy[at + 1];
        const isWest = (x - leastX) >> 31;
        leastX ^= (leastX ^ x) & isWest;
        itsY ^= (itsY ^ y) & isWest;
      }
      areas[edge] = area + x * lastY - lastX * y;
      westX[edge] = leastX;
      westY[edge] = itsY;
    }
  }
}
