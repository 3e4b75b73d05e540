// Node ends a thread that runs out of heap, but only between steps. A single step that overruns the
// heap, such as `JSON.parse` or the growth of a long array, ends the whole process.
import { getHeapStatistics } from 'node:v8';
import { resourceLimits } from 'node:worker_threads';
import { collectGarbage } from '../common/collect.js';
import { UserError } from '../common/errors.js';

const ALWAYS_FITS = 16 * 2 ** 20;
/** The heap's limit counts this space, which lasting objects cannot use. It varies with Node. */
const YOUNG_BYTES = (resourceLimits.maxYoungGenerationSizeMb ?? 0) * 2 ** 20;
/** What a member takes in its array or object. */
export const SLOT_BYTES = 8;
/** An array of two doubles. */
export const POSITION_HEAP_BYTES = 72;

/** Throws unless the heap can take so many bytes for `what`. */
export function checkRoom(bytes: number, what: string): void {
  if (fits(bytes)) return;
  collectGarbage();
  if (fits(bytes)) return;
  throw new UserError(
    `${what} would run out of memory; split it, or raise the limit with NODE_OPTIONS=--max-old-space-size=<MB>`,
    'too-large',
  );
}

/** For a geometry that is stored as doubles, in so many bytes. */
export function checkRoomToDecode(length: number): void {
  checkRoom((length / 16) * POSITION_HEAP_BYTES, 'reading this geometry');
}

export function fits(bytes: number): boolean {
  if (bytes < ALWAYS_FITS) return true;
  // Half of what is free, as `bytes` is an estimate.
  return bytes < (getHeapStatistics().total_available_size - YOUNG_BYTES) / 2;
}
