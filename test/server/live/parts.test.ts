import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { ChangeLog } from '../../../server/live/change-log.js';
import { Grouper } from '../../../server/live/grouper.js';
import { countToAbsorb, planMerge, type Weighed } from '../../../server/live/merge-policy.js';
import { Pacer } from '../../../server/live/pacer.js';
import { coarsen } from '../../../workers/common/live/boxes.js';
import { tileBox, WORLD_MAX, WORLD_MIN } from '../../../workers/common/mercator.js';

const square = (x: number, y: number, side: number, at = 0) => ({
  minX: x,
  minY: y,
  maxX: x + side,
  maxY: y + side,
  at,
});
const place = fc.integer({ min: WORLD_MIN, max: 2 ** 30 });
const anyBox = fc.tuple(place, place, fc.nat(29)).map(([x, y, size]) => square(x, y, 2 ** size));
const meet = (a, b) => a.minX <= b.maxX && a.maxX >= b.minX && a.minY <= b.maxY && a.maxY >= b.minY;

describe('the change log', () => {
  const history = fc.array(fc.array(anyBox, { maxLength: 12 }), { maxLength: 40, size: 'max' });

  test.each([
    ['is exact while it has room', 100, (found, truth) => found === truth],
    ['misses no change once it joins old boxes', 3, (found, truth) => found || !truth],
  ])('%s', (_, periods, agrees) => {
    const property = fc.property(history, fc.array(fc.tuple(anyBox, fc.nat(40))), (steps, asks) => {
      const log = new ChangeLog(8, periods);
      steps.forEach((boxes, at) => log.add(boxes.map((box) => ({ ...box, at }))));
      const own = steps.flatMap((boxes, at) =>
        boxes.flatMap(
          (box) =>
            [
              [box, at],
              [box, at + 1],
            ] as const,
        ),
      );
      return [...asks, ...own].every(([area, since]) => {
        const truth = steps
          .slice(since)
          .flat()
          .some((box) => meet(box, area));
        return agrees(log.touches(area, since), truth);
      });
    });
    fc.assert(property, { seed: 1 });
  });

  test('stays small under endless changes in one place, and goes on sparing the rest', () => {
    const log = new ChangeLog(64, 4);
    log.add([square(WORLD_MIN, WORLD_MIN, 2 ** 32 - 1, 0)]);
    for (let at = 1; at < 20_000; at++)
      log.add([square((at * 7919) % 1e6, (at * 104_729) % 1e6, 0, at)]);
    expect(log.size).toBeLessThanOrEqual(64 * 4);
    expect(log.touches(square(1.1e6, 0, 1e5), 1)).toBe(false);
    expect(log.touches(square(1.1e6, 0, 1e5), 0)).toBe(true);
  });

  test('sees a change across 180° through the buffer of a tile', () => {
    const log = new ChangeLog();
    log.add([square(WORLD_MAX - 10, 10, 0, 1), square(WORLD_MIN + 10, -(2 ** 28), 0, 1)]);
    expect(log.touches(tileBox({ z: 3, x: 0, y: 4 }, 1 / 64), 1)).toBe(true);
    expect(log.touches(tileBox({ z: 3, x: 7, y: 3 }, 1 / 64), 1)).toBe(true);
    expect(log.touches(tileBox({ z: 3, x: 0, y: 4 }), 1)).toBe(false);
  });
});

test('joined boxes keep to the limit and cover the originals', () => {
  const property = fc.property(fc.array(anyBox, { maxLength: 200, size: 'max' }), (boxes) => {
    const joined = coarsen(boxes, 8);
    const isCovered = (box) =>
      joined.some(
        (j) => j.minX <= box.minX && j.minY <= box.minY && j.maxX >= box.maxX && j.maxY >= box.maxY,
      );
    return joined.length <= 8 && boxes.every(isCovered);
  });
  fc.assert(property, { seed: 1 });
});

describe('the merge policy', () => {
  const snapshot = (weight: number, more = {}): Weighed => ({
    weight,
    waste: 0,
    busy: false,
    ...more,
  });
  const total = (list: Weighed[]) => list.reduce((sum, { weight }) => sum + weight, 0);

  test.each([150, 15_000, 1_500_000])(
    'keeps the list short and the copying small, for writes of %i bytes',
    (bytes) => {
      const list: Weighed[] = [];
      let [longest, mostAbsorbed, merged] = [0, 0, 0];
      const writes = Math.min(200_000, 3e8 / bytes);
      for (let write = 0; write < writes; write++) {
        const absorbed = total(list.splice(list.length - countToAbsorb(list, bytes)));
        list.push(snapshot(absorbed + bytes));
        for (let range; (range = planMerge(list));) {
          list.push(snapshot(total(list.splice(range[0]))));
          merged += list.at(-1)!.weight;
        }
        longest = Math.max(longest, list.length);
        mostAbsorbed = Math.max(mostAbsorbed, absorbed);
      }
      expect(longest).toBeLessThanOrEqual(16);
      expect(mostAbsorbed).toBeLessThanOrEqual(16_384);
      expect(merged / (writes * bytes)).toBeLessThan(10);
    },
  );

  test('works around a merge that is running', () => {
    const list = [
      snapshot(1e6, { waste: 0.5 }),
      snapshot(1e5, { busy: true }),
      snapshot(1e5),
      snapshot(1e5),
    ];
    expect(planMerge(list)).toEqual([2, 4]);
    expect(planMerge(list.slice(0, 3))).toEqual([0, 1]);
    expect(countToAbsorb([snapshot(10), snapshot(10, { busy: true }), snapshot(10)], 10)).toBe(1);
  });
});

test('a group takes what came meanwhile, up to its size, and fails alone', async () => {
  const groups: string[][] = [];
  const grouper = new Grouper(10, async (items: string[]) => {
    groups.push(items);
    if (items.includes('huge')) throw new Error('full');
    return items.map((item) => item.toUpperCase());
  });
  const sizes = Object.entries({ a: 4, b: 4, huge: 99, c: 4 });
  const results = await Promise.all(
    sizes.map(([item, bytes]) => grouper.add(item, bytes).catch(() => 'failed')),
  );
  expect(groups).toEqual([['a', 'b'], ['huge'], ['c']]);
  expect(results).toEqual(['A', 'B', 'failed', 'C']);
});

test('a lone writer never waits, and one beside a slow write waits only briefly', async () => {
  vi.useFakeTimers();
  try {
    const pacer = new Pacer();
    for (let write = 0; write < 5; write++) await pacer.run(async () => {});
    void pacer.run(() => new Promise(() => {}));
    const work = vi.fn(async () => {});
    void pacer.run(work);
    await vi.advanceTimersByTimeAsync(1);
    expect(work).not.toHaveBeenCalled();
    await vi.advanceTimersByTimeAsync(10);
    expect(work).toHaveBeenCalled();
  } finally {
    vi.useRealTimers();
  }
});
