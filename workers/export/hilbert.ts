import type { Square } from '../common/export.js';

const SWAPPED = 1;
const FLIPPED = 2;
/** The curve runs down, right and up again. It is turned in its first and its last quarter. */
const COLUMNS = [0, 0, 1, 1];
const ROWS = [0, 1, 1, 0];
const TURNS = [SWAPPED, 0, 0, SWAPPED | FLIPPED];

/** The quarter of a square that the curve passes at the given step, from 0 to 3. */
export function quarterOf({ z, x, y, index, turn }: Square, step: number): Square {
  const flip = turn & FLIPPED ? 1 : 0;
  return {
    z: z + 1,
    x: x * 2 + ((turn & SWAPPED ? ROWS : COLUMNS)[step] ^ flip),
    y: y * 2 + ((turn & SWAPPED ? COLUMNS : ROWS)[step] ^ flip),
    index: index * 4 + step,
    turn: turn ^ TURNS[step],
  };
}
