import type { Composer } from '../compose.js';
import { fillIn } from './fill-in.js';
import { Occupancy } from './occupancy.js';
import { Thinning } from './thin.js';

/** With the default tolerance, outlines stray by 24 pixels at most, and only large ones do. */
const MAX_COARSENESS = 64;
/** For a tile that is too large by its number of features, where harder simplifying gains little. */
const MILD_COARSENESS = 4;
const WORTHWHILE_SAVING = 0.3;
/** While no shape is dropped, marks are at most 8 pixels wide. */
const COARSEST_MARK_DEPTH = 6;
const TYPICAL_MARK_BYTES = 16;
/** A mark costs as much as a small polygon, so it saves bytes only by standing for several. */
const POLYGONS_PER_MARK = 3;
/** The first try is small: it only has to tell what a feature costs. */
const PILOT_FEATURES = 1000;
const AIM = 0.96;
const FULL_ENOUGH = 0.85;
const PATIENT_TRIES = 5;

/**
 * Writes a tile that is over budget at full detail so that it fits: simplified harder and with
 * coarser marks if that is enough, or else thinned. Returns false if not even one feature fits.
 */
export function fitBudget(composer: Composer): boolean {
  const { request, candidates } = composer;
  if (candidates.isSample || candidates.leastShapeBytes > request.budget) {
    return dropShapes(composer, MILD_COARSENESS);
  }

  const specks = candidates.speckCount > 0 && new Occupancy(request, candidates, false);
  function write(coarseness: number): number {
    if (!specks) return composer.write({ coarseness });
    const depth = specks.depthFor(request.budget / (TYPICAL_MARK_BYTES * coarseness));
    const coarsest = Math.min(COARSEST_MARK_DEPTH, request.pixelDepth);
    return composer.write({ coarseness, marks: composer.markSpecks(Math.max(depth, coarsest)) });
  }

  const gentlest = write(2);
  if (gentlest <= request.budget) return true;
  const hardest = write(MAX_COARSENESS);
  if (hardest > request.budget) {
    const isWorthwhile = hardest < gentlest * (1 - WORTHWHILE_SAVING);
    return dropShapes(composer, isWorthwhile ? MAX_COARSENESS : MILD_COARSENESS);
  }
  for (let coarseness = 4; write(coarseness) > request.budget;) coarseness *= 2;
  return true;
}

/** Searches for the allowance that fills the budget: so many shapes, and up to as many marks. */
function dropShapes(composer: Composer, coarseness: number): boolean {
  const { request, candidates } = composer;
  const { budget } = request;
  const thinning = new Thinning(request, candidates);
  const occupancy = new Occupancy(request, candidates, true);

  function write(allowance: number): number {
    const isDropped = thinning.keep(allowance);
    if (occupancy.count === 0) return composer.write({ coarseness, isDropped });
    const dropped = thinning.shapes.slice(allowance);
    const maxMarks = dropped.length > 0 ? occupancy.count / POLYGONS_PER_MARK : Infinity;
    const marks = composer.markSpecks(occupancy.depthFor(Math.min(allowance, maxMarks)));
    fillIn(marks, candidates, dropped);
    return composer.write({ coarseness, marks, isDropped });
  }

  let fitting = 0;
  let excessive = candidates.count + 1;
  let allowance = Math.max(1, Math.min(PILOT_FEATURES, candidates.count));
  for (let tries = 1; ; tries++) {
    const size = write(allowance);
    if (size <= budget) {
      fitting = allowance;
      if (size >= budget * FULL_ENOUGH || tries >= PATIENT_TRIES || fitting + 1 >= excessive)
        return true;
    } else if (allowance > 1) excessive = allowance;
    else if (coarseness < request.extent) coarseness *= 4;
    else return false;

    const estimate = Math.floor((allowance * budget * AIM) / size);
    if (tries >= PATIENT_TRIES) allowance = fitting || Math.min(estimate, allowance >> 1);
    else if (estimate > fitting && estimate < excessive) allowance = estimate;
    else allowance = (fitting + excessive) >> 1;
    allowance = Math.max(1, allowance);
  }
}
