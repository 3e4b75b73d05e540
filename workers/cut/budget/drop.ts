import type { Composer, Outcome } from '../compose.js';
import { fillIn } from './fill-in.js';
import { Occupancy } from './occupancy.js';
import type { Thinning } from './thin.js';

/** Marks are planned to take up to this share of the budget, and may take a little more. */
const MARK_SHARE = 0.55;
const MAX_MARK_SHARE = 0.75;
/** A mark costs as much as a small shape, so it saves bytes only by standing for several. */
const SHAPES_PER_MARK = 3;
/** One mark for so many bytes of the budget is always affordable, so a few specks stay small. */
const BUDGET_PER_FREE_MARK = 400;
const AIM = 0.94;
const FULL_ENOUGH = 0.85;
/** Another try at a tile of so many shapes takes too long to be worth a little more detail. */
const MANY_SHAPES = 5000;
const FULL_ENOUGH_FOR_MANY = 0.7;
const PATIENT_TRIES = 5;
/** A tile that stays emptier than this has met one shape that is too large for it. */
const BLOCKED = 1 / 3;

/**
 * Searches for the number of shapes that, with the marks, fills the budget. `shapeBytes` is a guess
 * of what one costs. Returns false if not even one fits.
 */
export function dropShapes(
  composer: Composer,
  thinning: Thinning,
  coarseness: number,
  shapeBytes: number,
): boolean {
  const { request, candidates } = composer;
  const { budget } = request;
  const occupancy = new Occupancy(request, candidates, true);
  const markCount = Math.min(
    (budget * MARK_SHARE) / shapeBytes,
    candidates.count / SHAPES_PER_MARK,
  );
  let depth = occupancy.depthFor(Math.max(markCount, budget / BUDGET_PER_FREE_MARK));

  function write(count: number): Outcome {
    const isDropped = thinning.keep(count);
    const marks = occupancy.count > 0 ? composer.markSpecks(depth) : undefined;
    if (marks) fillIn(request, candidates, marks, isDropped);
    return composer.write({ coarseness, marks, isDropped });
  }

  /** Tells of the tile that it wrote last, which is over budget only if one shape is too many. */
  function search(): { count: number; bytes: number } {
    let fitting = 0;
    let excessive = thinning.shapes.length + 1;
    let count = (budget * AIM) / shapeBytes - occupancy.cellsAt(depth);
    for (let tries = 1; ; tries++) {
      count = Math.max(1, Math.min(Math.floor(count), excessive - 1));
      const { bytes, markBytes } = write(count);
      if (bytes <= budget) {
        fitting = count;
        const isFull = bytes >= budget * (count > MANY_SHAPES ? FULL_ENOUGH_FOR_MANY : FULL_ENOUGH);
        if (isFull || tries >= PATIENT_TRIES || count + 1 >= excessive) return { count, bytes };
      } else if (depth > 0 && markBytes > budget * MAX_MARK_SHARE) {
        depth--;
        return search();
      } else if (count > 1) excessive = count;
      else return { count, bytes };

      const estimate = (count * (budget * AIM - markBytes)) / Math.max(bytes - markBytes, 1);
      if (tries >= PATIENT_TRIES) count = fitting || Math.min(estimate, count / 2);
      else count = estimate >= fitting + 1 ? estimate : (fitting + excessive) / 2;
    }
  }

  for (;;) {
    const { count, bytes } = search();
    const isBlocked =
      bytes > budget || (bytes < budget * BLOCKED && count < thinning.shapes.length);
    if (isBlocked && coarseness < request.extent) coarseness *= 4;
    else if (bytes <= budget) return true;
    else if (depth > 0) depth--;
    else return composer.write({ coarseness, isDropped: thinning.keep(1) }).bytes <= budget;
  }
}
