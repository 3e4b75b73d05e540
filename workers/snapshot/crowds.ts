import { bisect } from '../common/numbers.js';
import { CONTESTANT, halfOf } from '../geometry/grid-rank.js';

/** With fewer points than this in a cell, a cut can afford to visit them. */
const MIN_CROWD = 256;
/** A cell's number takes two bits a level, and must fit in a double. */
const DEEPEST_LEVEL = 26;

export const WORLD_CELL = 1;

/** Numbers the cells of all grids. `east` and `south` are 0 or 1. */
export function childCell(cell: number, east: number, south: number): number {
  return cell * 4 + east * 2 + south;
}

/** Builds the `crowds` section from the first `count` contestants, which are in Z-order. */
export function sumUpCrowds(points: Int32Array, count: number): Float64Array {
  const records: number[] = [];

  function quadrantOf(point: number, level: number): number {
    const at = point * CONTESTANT.stride;
    return 2 * halfOf(points[at + CONTESTANT.x], level) + halfOf(points[at + CONTESTANT.y], level);
  }

  function sumUp(cell: number, level: number, start: number, end: number): [number, number] {
    const isCrowd = end - start >= MIN_CROWD;
    let sumX = 0;
    let sumY = 0;
    if (isCrowd && level < DEEPEST_LEVEL) {
      for (let quadrant = 0, from = start; quadrant < 4; quadrant++) {
        const to = bisect(from, end, (point) => quadrantOf(point, level) <= quadrant);
        const [x, y] = sumUp(childCell(cell, quadrant >> 1, quadrant & 1), level + 1, from, to);
        sumX += x;
        sumY += y;
        from = to;
      }
    } else {
      for (let point = start; point < end; point++) {
        sumX += points[point * CONTESTANT.stride + CONTESTANT.x];
        sumY += points[point * CONTESTANT.stride + CONTESTANT.y];
      }
    }
    if (isCrowd) records.push(cell, end - start, sumX, sumY);
    return [sumX, sumY];
  }

  sumUp(WORLD_CELL, 0, 0, count);
  return Float64Array.from(records);
}
