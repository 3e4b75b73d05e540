import { POINT, SHELL } from '../../snapshot/layout.js';
import type { Paths } from '../paths.js';
import { appendVarint, writeVarint } from './varint.js';

// MVT 2.1, 4.3.1: a command's id, and above its three bits the number of times that it applies.
const MOVE_TO = 1;
const LINE_TO = 2;
const CLOSE_PATH = 7;
const COUNT_SHIFT = 3;
const ONCE = 1 << COUNT_SHIFT;

/** The most that `writeCommands` can write. */
export function maxCommandBytes({ starts, count }: Paths): number {
  return 5 + starts[count] * 5 + count * 7;
}

/** Writes geometry as MVT 2.1, 4.3.4 has it for each kind. Returns the position after it. */
export function writeCommands(bytes: Uint8Array, at: number, kind: number, paths: Paths): number {
  const { coordinates, starts, count } = paths;
  if (kind === POINT) {
    at = writeVarint(bytes, at, MOVE_TO | ((starts[count] / 2) << COUNT_SHIFT));
    return writeSteps(bytes, at, coordinates, 0, starts[count]);
  }
  for (let path = 0; path < count; path++) {
    const second = starts[path] + 2;
    const end = starts[path + 1];
    bytes[at++] = MOVE_TO | ONCE;
    at = writeSteps(bytes, at, coordinates, second - 2, second);
    at = writeVarint(bytes, at, LINE_TO | (((end - second) >> 1) << COUNT_SHIFT));
    at = writeSteps(bytes, at, coordinates, second, end);
    if (kind === SHELL) bytes[at++] = CLOSE_PATH | ONCE;
  }
  return at;
}

/** MVT 2.1, 4.3.2: each point as a zigzag-coded step from the one before, even in another path. */
function writeSteps(
  bytes: Uint8Array,
  at: number,
  coordinates: Int32Array,
  start: number,
  end: number,
): number {
  for (let i = start; i < end; i++) {
    const step = i < 2 ? coordinates[i] : coordinates[i] - coordinates[i - 2];
    at = appendVarint(bytes, at, (step << 1) ^ (step >> 31));
  }
  return at;
}
