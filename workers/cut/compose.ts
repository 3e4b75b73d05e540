import { withRoom } from '../common/grow.js';
import { HOLE } from '../snapshot/layout.js';
import type { Candidates } from './candidates.js';
import { type Cluster, sumUpPoints, writeClusters } from './clusters.js';
import { drawParts } from './draw.js';
import { LayerWriter } from './encode/layer-writer.js';
import { gather } from './gather.js';
import { Marks } from './marks.js';
import type { CutRequest } from './request.js';
import { sortKeys } from './sort.js';

/** A source with no tolerance is still simplified when it must be, starting from this. */
const LEAST_HARD_TOLERANCE = 1.5;
/** Holes close more slowly than outlines simplify: below this share of the hard tolerance. */
const HOLE_SHARE = 1 / 4;
/** Clusters that take less of the budget than this stay as they are, whatever the shapes need. */
const CLUSTER_SHARE = 1 / 4;

let keys = new Int32Array(1024);

/** One way to draw a tile. */
export interface Plan {
  /** 1 for full detail; above that, it multiplies the tolerance and the radius of clusters. */
  coarseness: number;
  marks?: Marks;
  /** 1 for each candidate that is thinned away. */
  isDropped?: Uint8Array;
}

/** What a plan comes to. Writing stops soon after the budget is passed; then these are estimates. */
export interface Outcome {
  bytes: number;
  markBytes: number;
  /** All but the tables of keys and values. */
  featureBytes: number;
}

/** Puts a tile together from its candidates, as often as it takes to find a plan that fits. */
export class Composer {
  readonly candidates: Candidates;
  private writer: LayerWriter | undefined;
  private readonly clusterCells: Cluster[] | undefined;
  private clusterBytes: number | undefined;

  constructor(readonly request: CutRequest) {
    this.candidates = gather(request);
    this.clusterCells = request.hasClusters ? sumUpPoints(request) : undefined;
  }

  /** A grid of marks with the specks on it. */
  markSpecks(depth: number): Marks {
    const marks = new Marks(this.request, this.candidates, depth);
    marks.addSpecks();
    return marks;
  }

  /** Writes marks, shapes over them, and clusters on top. */
  write({ coarseness, marks, isDropped }: Plan): Outcome {
    const { request } = this;
    const spread = coarseness > 1 && this.areClustersCostly() ? coarseness : 1;
    const writer = (this.writer = new LayerWriter(request));
    const marksDone = marks ? marks.write(writer) : 1;
    const markBytes = writer.byteLength();
    if (markBytes > request.budget) {
      const bytes = markBytes / marksDone;
      return { bytes, markBytes: bytes, featureBytes: writer.featureBytes };
    }

    const { tolerance } = request;
    const hardTolerance =
      coarseness > 1 ? Math.max(tolerance, LEAST_HARD_TOLERANCE) * coarseness : tolerance;
    const chosen = this.sortedKeys(coarseness > 1 ? hardTolerance * HOLE_SHARE : 0, isDropped);
    const done = drawParts(request, chosen, hardTolerance, writer);
    if (this.clusterCells) writeClusters(request, this.clusterCells, spread, writer);
    const shapeBytes = (writer.byteLength() - markBytes) * (done > 0 ? chosen.length / done : 1);
    return { bytes: markBytes + shapeBytes, markBytes, featureBytes: writer.featureBytes };
  }

  /** The tile that was written last. */
  finish(): Uint8Array {
    return this.writer!.finish();
  }

  /** It may overwrite the tile that was written last. */
  private areClustersCostly(): boolean {
    const { request, clusterCells } = this;
    if (!clusterCells) return false;
    if (this.clusterBytes === undefined) {
      const writer = new LayerWriter(request);
      writeClusters(request, clusterCells, 1, writer);
      this.clusterBytes = writer.byteLength();
    }
    return this.clusterBytes > request.budget * CLUSTER_SHARE;
  }

  private sortedKeys(leastHole: number, isDropped: Uint8Array | undefined): Int32Array {
    const { candidates } = this;
    const leastHoleSize = leastHole * this.request.unit;
    if (candidates.count > keys.length) keys = withRoom(keys, candidates.count);
    let count = 0;
    for (let candidate = 0; candidate < candidates.count; candidate++) {
      if (candidates.isSpeck(candidate) || isDropped?.[candidate]) continue;
      if (candidates.kindOf(candidate) === HOLE && candidates.sizeOf(candidate) < leastHoleSize)
        continue;
      keys[count++] = candidates.keyOf(candidate);
    }
    return sortKeys(keys.subarray(0, count));
  }
}
