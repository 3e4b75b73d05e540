import type { Block } from '../../workers/common/export.js';
import { bisect } from '../../workers/common/numbers.js';
import type { Zooms } from '../sources/ready-made.js';
import type { Survey } from './plan.js';

/** A tile costs about as much as this many vertices in it. */
const VERTICES_IN_A_TILE = 100;
const VERTICES_IN_A_PART = 12;
/** About as many as fit in a tile's budget. */
const PARTS_IN_A_TILE = 30_000;
/** The share of vertices that simplifying leaves, for each zoom below that of the data's detail. */
const KEPT_A_ZOOM_LOWER = 0.7;

/** Estimates the share of the work that a block is, from where a sample of the vertices lies. */
export class WorkEstimate {
  private readonly places: Float64Array;
  private readonly shares = new Map<number, number>();

  constructor(surveys: Survey[], { minzoom, maxzoom }: Zooms) {
    this.places = Float64Array.from(surveys.flatMap(({ places }) => places)).sort();
    const zooms = Array.from({ length: maxzoom - minzoom + 1 }, (_, i) => minzoom + i);
    const costs = zooms.map(
      (z) => surveys.reduce((sum, survey) => sum + costOf(survey, z), 0) || 3 ** z,
    );
    const total = costs.reduce((sum, cost) => sum + cost);
    zooms.forEach((z, i) => this.shares.set(z, costs[i] / total));
  }

  shareOf({ zoom, square: { z, index } }: Block): number {
    return (
      this.shares.get(zoom)! *
      (this.shareBefore((index + 1) / 4 ** z) - this.shareBefore(index / 4 ** z))
    );
  }

  private shareBefore(place: number): number {
    const { places } = this;
    if (places.length === 0) return place;
    return bisect(0, places.length, (i) => places[i] < place) / places.length;
  }
}

function costOf({ zoom, parts, vertices, length }: Survey, z: number): number {
  const tiles = Math.min(4 ** z, parts * Math.min(1, 2 ** (z - zoom)) + length * 2 ** z);
  const drawn = Math.min(parts, 4 ** z * PARTS_IN_A_TILE);
  return (
    drawn * VERTICES_IN_A_PART +
    vertices * KEPT_A_ZOOM_LOWER ** Math.max(zoom - z, 0) +
    tiles * VERTICES_IN_A_TILE
  );
}
