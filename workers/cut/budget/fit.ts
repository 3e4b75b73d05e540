import type { Composer } from '../compose.js';
import { dropShapes } from './drop.js';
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
/** So many shapes are drawn to learn what all of them would cost. */
const TRIAL_SHAPES = 1000;
const TRIAL_ERROR = 1.1;

/**
 * Writes a tile that is over budget at full detail so that it fits: simplified harder and with
 * coarser marks if that is enough, or else thinned. Returns false if not even one feature fits.
 */
export function fitBudget(composer: Composer): boolean {
  const { request, candidates } = composer;
  const thinning = new Thinning(request, candidates);
  const { isDropped, count: tried } = thinning.keepTypical(TRIAL_SHAPES);
  const mild = composer.write({ coarseness: MILD_COARSENESS, isDropped });
  const hardest = composer.write({ coarseness: MAX_COARSENESS, isDropped });

  // The tables grow more slowly than the features do, so this errs on the low side.
  const leastBytes = (hardest.featureBytes * thinning.shapes.length) / Math.max(tried, 1);
  const mayFit = !candidates.isSample && leastBytes <= request.budget * TRIAL_ERROR;
  const isDoubtful = leastBytes * TRIAL_ERROR > request.budget;
  if (mayFit && simplifyHarder(composer, isDoubtful)) return true;

  const isWorthwhile = hardest.bytes < mild.bytes * (1 - WORTHWHILE_SAVING);
  const shapeBytes = tried > 0 ? (isWorthwhile ? hardest : mild).bytes / tried : TYPICAL_MARK_BYTES;
  return dropShapes(
    composer,
    thinning,
    isWorthwhile ? MAX_COARSENESS : MILD_COARSENESS,
    shapeBytes,
  );
}

/** Each try draws the whole tile, so if even the hardest `isDoubtful`, that one comes first. */
function simplifyHarder(composer: Composer, isDoubtful: boolean): boolean {
  const { request, candidates } = composer;
  const specks = candidates.speckCount > 0 && new Occupancy(request, candidates, false);
  function fits(coarseness: number): boolean {
    const depth = specks && specks.depthFor(request.budget / (TYPICAL_MARK_BYTES * coarseness));
    const coarsest = Math.min(COARSEST_MARK_DEPTH, request.pixelDepth);
    const marks = depth === false ? undefined : composer.markSpecks(Math.max(depth, coarsest));
    return composer.write({ coarseness, marks }).bytes <= request.budget;
  }

  if (!isDoubtful && fits(2)) return true;
  if (!fits(MAX_COARSENESS)) return false;
  for (let coarseness = isDoubtful ? 2 : 4; !fits(coarseness);) coarseness *= 2;
  return true;
}
