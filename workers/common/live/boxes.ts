import { type Box, sideAt, WORLD_MIN } from '../mercator.js';

/** Where something changed, and when it last did. */
export interface TimedBox extends Box {
  at: number;
}

/** The finest grid on which a cell's level, column and row fit one double. */
const MAX_LEVEL = 24;

/**
 * At most `limit` boxes (8 or more) that cover the given ones, and are no earlier. Boxes are joined
 * with their neighbours on the finest grid that is enough, and never with much larger ones: those
 * would take on the later time, and make tiles stale that nothing has touched since.
 */
export function coarsen(boxes: readonly TimedBox[], limit: number): readonly TimedBox[] {
  if (boxes.length <= limit) return boxes;
  const levels = boxes.map(levelOf);
  let [low, high] = [0, MAX_LEVEL];
  while (low < high) {
    const level = Math.ceil((low + high) / 2);
    const cells = new Set<number>();
    for (let i = 0; i < boxes.length && cells.size <= limit; i++) {
      cells.add(cellOf(boxes[i], Math.min(levels[i], level)));
    }
    if (cells.size <= limit) low = level;
    else high = level - 1;
  }

  const joined = new Map<number, TimedBox>();
  boxes.forEach((box, i) => {
    const cell = cellOf(box, Math.min(levels[i], low));
    const other = joined.get(cell);
    joined.set(cell, other ? union(other, box) : box);
  });
  return [...joined.values()];
}

/** Of the finest grid whose cells are as large as the box. */
function levelOf({ minX, minY, maxX, maxY }: Box): number {
  return Math.clz32(Math.min(Math.max(maxX - minX, maxY - minY), 2 ** 32 - 1));
}

const SIDES = Array.from({ length: MAX_LEVEL + 1 }, (_, level) => sideAt(level));

function cellOf({ minX, minY }: Box, level: number): number {
  const column = Math.floor((minX - WORLD_MIN) / SIDES[level]);
  const row = Math.floor((minY - WORLD_MIN) / SIDES[level]);
  return (column * 2 ** MAX_LEVEL + row) * 32 + level;
}

function union(a: TimedBox, b: TimedBox): TimedBox {
  return {
    minX: Math.min(a.minX, b.minX),
    minY: Math.min(a.minY, b.minY),
    maxX: Math.max(a.maxX, b.maxX),
    maxY: Math.max(a.maxY, b.maxY),
    at: Math.max(a.at, b.at),
  };
}

/** Four numbers a box cross threads many times faster than objects do. */
export function packBoxes(boxes: readonly Box[]): Int32Array {
  const packed = new Int32Array(boxes.length * 4);
  boxes.forEach(({ minX, minY, maxX, maxY }, i) => packed.set([minX, minY, maxX, maxY], i * 4));
  return packed;
}

export function unpackBoxes(packed: Int32Array, at: number): TimedBox[] {
  const boxes: TimedBox[] = [];
  for (let i = 0; i < packed.length; i += 4) {
    boxes.push({
      minX: packed[i],
      minY: packed[i + 1],
      maxX: packed[i + 2],
      maxY: packed[i + 3],
      at,
    });
  }
  return boxes;
}
