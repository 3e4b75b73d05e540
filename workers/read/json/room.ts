import { getHeapStatistics } from 'node:v8';
import { collectGarbage } from '../../common/collect.js';
import { UserError } from '../../common/errors.js';

const SMALL_TEXT = 1_000_000;
const CONTAINER_BYTES = 48;
const MEMBER_BYTES = 8;

/**
 * Node ends a thread that runs out of heap, but only between steps. `JSON.parse` is a single step,
 * and if it overruns the heap it ends the whole process.
 */
export function checkRoomToParse(text: string): void {
  // Half of what is free, as the limit counts space that lasting objects cannot use.
  const fits = (bytes: number): boolean => bytes < getHeapStatistics().total_available_size / 2;
  if (text.length < SMALL_TEXT || fits(text.length * CONTAINER_BYTES)) return;

  const count = (mark: string): number => {
    let found = 0;
    for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + 1)) found++;
    return found;
  };
  const needed =
    (count('[') + count('{')) * CONTAINER_BYTES + count(',') * MEMBER_BYTES + text.length;
  if (fits(needed)) return;
  collectGarbage();
  if (fits(needed)) return;
  throw new UserError(
    `parsing ${Math.round(text.length / 1e6)} MB of JSON in one piece would run out of memory; split it, or raise the limit with NODE_OPTIONS=--max-old-space-size=<MB>`,
    'too-large',
  );
}
