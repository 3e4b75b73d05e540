import quickselect from 'quickselect';
import { CONTESTANT, rankOnGrids } from '../../geometry/grid-rank.js';
import { HOLE, LEVEL_SHIFT, POINT } from '../../snapshot/layout.js';
import { type Candidates, IS_SPECK } from '../candidates.js';
import type { CutRequest } from '../request.js';

/** Of the shapes kept, this share is spread evenly. The rest go by weight, wherever they lie. */
const EVEN_SHARE = 2 / 3;

/** Chooses which shapes stay when not all can. Holes stay or go with their shells. */
export class Thinning {
  /** The shapes; the kept ones first, after each `keep`. */
  readonly shapes: number[] = [];
  private readonly levels: Uint8Array;
  private readonly isDropped: Uint8Array;
  private isRanked: boolean;

  constructor(
    request: CutRequest,
    private readonly candidates: Candidates,
  ) {
    this.levels = new Uint8Array(candidates.count);
    this.isDropped = new Uint8Array(candidates.count);
    for (let candidate = 0; candidate < candidates.count; candidate++) {
      if (candidates.isSpeck(candidate) || candidates.kindOf(candidate) === HOLE) continue;
      this.shapes.push(candidate);
      this.levels[candidate] = (candidates.traitsOf(candidate) & (IS_SPECK - 1)) >> LEVEL_SHIFT;
    }
    const [{ view }] = request.scans;
    this.isRanked = request.scans.every((scan) => !scan.admits && scan.view === view);
  }

  /** Keeps `count` shapes that are typical of all, rather than the best. */
  keepTypical(count: number): Uint8Array {
    const { shapes, isDropped } = this;
    for (const shape of shapes) isDropped[shape] = 1;
    for (let i = 0; i < count; i++) isDropped[shapes[Math.floor((i * shapes.length) / count)]] = 0;
    return isDropped;
  }

  /** Keeps `count` shapes. The result has a 1 for each candidate that is dropped. */
  keep(count: number): Uint8Array {
    const { shapes, candidates, levels, isDropped } = this;
    if (count < shapes.length) {
      if (!this.isRanked) this.rankAnew();
      const even = Math.ceil(count * EVEN_SHARE);
      const last = shapes.length - 1;
      quickselect(
        shapes,
        even,
        0,
        last,
        (a, b) => levels[a] - levels[b] || candidates.weightLead(b, a) || candidates.luckLead(b, a),
      );
      quickselect(
        shapes,
        count,
        even,
        last,
        (a, b) => candidates.weightLead(b, a) || levels[a] - levels[b] || candidates.luckLead(b, a),
      );
    }
    for (let i = 0; i < shapes.length; i++) isDropped[shapes[i]] = i < count ? 0 : 1;
    return isDropped;
  }

  /** The stored levels count rivals that are filtered out or deleted, and miss other snapshots. */
  private rankAnew(): void {
    const { shapes, candidates } = this;
    this.isRanked = true;
    const contestants = new Int32Array(shapes.length * CONTESTANT.stride);
    for (let kind = POINT; kind < HOLE; kind++) {
      let count = 0;
      for (const shape of shapes) {
        if (candidates.kindOf(shape) !== kind) continue;
        const at = count++ * CONTESTANT.stride;
        contestants[at + CONTESTANT.x] = candidates.centreX(shape);
        contestants[at + CONTESTANT.y] = candidates.centreY(shape);
        contestants[at + CONTESTANT.item] = shape;
      }
      rankOnGrids(contestants, 0, count, (a, b) => candidates.beats(a, b), this.levels);
    }
  }
}
