/** The level of an item that shares its exact place with a better one. */
export const LAST_LEVEL = 33;

/** A contestant is three integers: its world x and y, and the caller's number for it. */
export const enum CONTESTANT {
  x = 0,
  y = 1,
  item = 2,
  stride = 3,
}
const ITEM = CONTESTANT.item;
const STRIDE: number = CONTESTANT.stride;

/**
 * Holds a contest in every cell of every grid, from one cell for the world (level 0) to one for each
 * coordinate (level 32), and writes to `levels[item]` the first level at which an item wins its cell.
 * The items up to a level are then one for each occupied cell: an even sample, in which a lone item
 * comes early and a crowd comes late.
 *
 * Contestants `start` to `end` are left in Z-order.
 */
export function rankOnGrids(
  contestants: Int32Array,
  start: number,
  end: number,
  beats: (item: number, other: number) => boolean,
  levels: Uint8Array,
): void {
  // Each depth halves the cell: in x at even depths, in y at odd ones.
  function winner(from: number, to: number, depth: number): number {
    if (to - from === STRIDE) return contestants[from + ITEM];
    for (; depth < 64; depth++) {
      const split = partition(contestants, from, to, depth);
      if (split === from || split === to) continue;
      const level = (depth >> 1) + 1;
      return settle(winner(from, split, depth + 1), winner(split, to, depth + 1), level);
    }
    let best = contestants[from + ITEM];
    for (let at = from + STRIDE; at < to; at += STRIDE) {
      best = settle(best, contestants[at + ITEM], LAST_LEVEL);
    }
    return best;
  }

  function settle(first: number, second: number, loserLevel: number): number {
    const firstWins = beats(first, second);
    levels[firstWins ? second : first] = loserLevel;
    return firstWins ? first : second;
  }

  if (end > start) levels[winner(start * STRIDE, end * STRIDE, 0)] = 0;
}

/** 0 or 1: which half of its cell a coordinate lies in, when the cell is of the given level. */
export function halfOf(coordinate: number, level: number): number {
  return ((coordinate ^ 0x80000000) >>> (31 - level)) & 1;
}

/** Moves the low half to the front. It swaps always, as a branch here would be mispredicted. */
function partition(contestants: Int32Array, from: number, to: number, depth: number): number {
  const axis = depth & 1;
  const level = depth >> 1;
  let split = from;
  for (let at = from; at < to; at += STRIDE) {
    const isLow = 1 - halfOf(contestants[at + axis], level);
    const x = contestants[at];
    const y = contestants[at + 1];
    const item = contestants[at + ITEM];
    contestants[at] = contestants[split];
    contestants[at + 1] = contestants[split + 1];
    contestants[at + ITEM] = contestants[split + ITEM];
    contestants[split] = x;
    contestants[split + 1] = y;
    contestants[split + ITEM] = item;
    split += isLow * STRIDE;
  }
  return split;
}

/** Maps integers to integers one to one, in no visible order. Ties broken by it form no pattern. */
export function scramble(value: number): number {
  const mixed = Math.imul(value ^ (value >>> 16), 0x45d9f3b);
  const again = Math.imul(mixed ^ (mixed >>> 16), 0x45d9f3b);
  return again ^ (again >>> 16);
}

/** Where a shape stands in the contests: the middle of its box. */
export function middle(min: number, max: number): number {
  return Math.floor((min + max) / 2);
}

/** Breaks ties by place, so the outcome does not depend on how features are stored. */
export function luckAt(x: number, y: number): number {
  return scramble(x ^ scramble(y));
}
