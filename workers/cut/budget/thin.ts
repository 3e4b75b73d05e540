import quickselect from 'quickselect';
import { CONTESTANT, rankOnGrids, scramble } from '../../geometry/grid-rank.js';
import { HOLE, LEVEL_SHIFT, LINE, POINT } from '../../snapshot/layout.js';
import { type Candidates, IS_SPECK } from '../candidates.js';
import { checkDeadline } from '../deadline.js';
import type { CutRequest } from '../request.js';
import { entersTile } from './outline.js';

/** Of the shapes kept, this share is spread evenly. The rest go by weight, wherever they lie. */
const EVEN_SHARE = 2 / 3;
const CANDIDATES_PER_DEADLINE_CHECK = 4096;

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
      if (candidate % CANDIDATES_PER_DEADLINE_CHECK === 0) checkDeadline();
      const kind = candidates.kindOf(candidate);
      if (candidates.isSpeck(candidate) || kind === HOLE) continue;
      if (kind === LINE && !entersTile(request, candidates, candidate)) {
        // Long lines that only pass by would win the places of those that show.
        this.isDropped[candidate] = 1;
        continue;
      }
      this.shapes.push(candidate);
      this.levels[candidate] = (candidates.traitsOf(candidate) & (IS_SPECK - 1)) >> LEVEL_SHIFT;
    }
    const [{ view }] = request.scans;
    this.isRanked = request.scans.every((scan) => !scan.admits && scan.view === view);
  }

  /**
   * Keeps about `wanted` shapes that are typical of all, rather than the best. They are chosen by key,
   * as the order of candidates differs between threads that have and have not indexed a filter.
   */
  keepTypical(wanted: number): { isDropped: Uint8Array; count: number } {
    const { shapes, candidates, isDropped } = this;
    const limit = (2 ** 32 * wanted) / shapes.length;
    let count = 0;
    for (const shape of shapes) {
      isDropped[shape] = scramble(candidates.keyOf(shape)) >>> 0 < limit ? 0 : 1;
      count += 1 - isDropped[shape];
    }
    return { isDropped, count };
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
