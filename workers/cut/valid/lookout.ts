import type { Bands } from './bands.js';
import { spend } from './effort.js';
import { xAt } from './exact.js';
import type { Graph } from './graph.js';
import { PIECE } from './pieces.js';

const NONE = -1;

/** Finds the face around a point by looking west, a hair above it so as to hit no other point. */
export class Lookout {
  private x = 0;
  private y = 0;
  private nearest = NONE;
  /** Where the nearest edge is at the height of the point, and how it leans from there. */
  private readonly hit = { x: 0.5, lean: 0.5 };

  constructor(
    private readonly bands: Bands,
    private readonly graph: Graph,
  ) {}

  /** The nearest half that has the point on its left, or NONE if the view is clear. */
  lookWest(x: number, y: number): number {
    const { bands, hit } = this;
    const { entries, reach } = bands;
    const { records } = bands.pieces;
    this.x = x;
    this.y = y;
    this.nearest = NONE;
    hit.x = -Infinity;
    const band = bands.bandOf(y);
    const start = bands.starts[band];
    const end = bands.endAt(band, x - 1);
    let at = end - 1;
    for (; at >= start && reach[at] >= hit.x; at--) {
      const piece = entries[at];
      if (((y - records[piece + PIECE.minY]) | (records[piece + PIECE.maxY] - y - 1)) >= 0) {
        this.lookAt(records[piece + PIECE.first], records[piece + PIECE.end]);
      }
    }
    spend(end - at);
    return this.nearest;
  }

  private lookAt(first: number, end: number): void {
    const { y, graph } = this;
    const { next, rings } = graph.pieces;
    const { firstStop, nextStop, stopNodes, coordinates: places } = graph.nodes;
    const xy = rings.coordinates;
    for (let segment = first; segment < end; segment++) {
      let ay = xy[segment * 2 + 1];
      let by = xy[next[segment] * 2 + 1];
      if (((y - ay) ^ (y - by)) >= 0) continue;
      let ax = xy[segment * 2];
      let bx = xy[next[segment] * 2];
      let stretch = graph.stretchFromStart[segment];
      // Narrow a snapped segment down to the part that passes this height.
      for (let stop = firstStop[segment]; stop !== NONE; stop = nextStop[stop]) {
        const place = stopNodes[stop] * 2;
        if (places[place + 1] > y !== ay > y) {
          bx = places[place];
          by = places[place + 1];
          break;
        }
        ax = places[place];
        ay = places[place + 1];
        stretch = graph.stretchFromStop[stop];
        spend(1);
      }
      this.offer(ax, ay, bx, by, graph.halfOf[stretch]);
    }
  }

  private offer(ax: number, ay: number, bx: number, by: number, half: number): void {
    const { hit } = this;
    const x = xAt(ax, ay, bx, by, this.y);
    if (x < hit.x || x >= this.x || half === NONE) return;
    const lean = (bx - ax) / (by - ay);
    if (x === hit.x && lean <= hit.lean) return;
    hit.x = x;
    hit.lean = lean;
    this.nearest = half ^ ((ay - by) >>> 31);
  }
}
