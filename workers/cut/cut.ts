import type { Selection } from '../common/filter/tree.js';
import type { Layer } from '../common/layer.js';
import type { TileAddress } from '../common/mercator.js';
import { fitBudget } from './budget/fit.js';
import { leaveOutOversized } from './budget/oversized.js';
import { Composer } from './compose.js';
import { CutRequest } from './request.js';

export interface CutTile {
  /** A whole MVT of one layer, empty if it has no feature. The next cut overwrites it. */
  bytes: Uint8Array;
  thinned: boolean;
}

export function cutTile(layer: Layer, address: TileAddress, selection: Selection = {}): CutTile {
  const request = new CutRequest(layer, address, selection);
  let thinned = false;
  leaveOutOversized(request, () => (thinned = true));

  const composer = new Composer(request);
  if (fitsInFull(composer)) return { bytes: composer.finish(), thinned };
  return { bytes: fitBudget(composer) ? composer.finish() : new Uint8Array(0), thinned: true };
}

function fitsInFull(composer: Composer): boolean {
  const { budget, pixelDepth } = composer.request;
  const { isSample, leastShapeBytes, leastMarkBytes, speckCount } = composer.candidates;
  if (isSample || leastShapeBytes + leastMarkBytes > budget) return false;
  const marks = speckCount > 0 ? composer.markSpecks(pixelDepth) : undefined;
  return composer.write({ coarseness: 1, marks }).bytes <= budget;
}
