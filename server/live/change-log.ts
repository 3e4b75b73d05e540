import RBush from 'rbush';
import { coarsen, type TimedBox } from '../../workers/common/live/boxes.js';
import { type Box, worldShifts } from '../../workers/common/mercator.js';
import type { Moment } from '../sources/source.js';

/** The changes of a span of time. */
class Period {
  readonly tree = new RBush<TimedBox>();
  count = 0;
  first: Moment = Infinity;
  last: Moment = -Infinity;

  add(boxes: readonly TimedBox[]): this {
    this.tree.load(boxes);
    this.count += boxes.length;
    for (const { at } of boxes) {
      this.first = Math.min(this.first, at);
      this.last = Math.max(this.last, at);
    }
    return this;
  }

  touches(box: Box, since: Moment): boolean {
    if (since <= this.first) return this.tree.collides(box);
    return this.tree.search(box).some(({ at }) => at >= since);
  }
}

/**
 * Knows where a layer changed and when. Recent boxes are exact. Older ones are joined with their
 * neighbours, so memory is bounded while a tile far from every change stays cached for good.
 */
export class ChangeLog {
  /** Oldest first. All but the first are exact. */
  private readonly periods = [new Period(), new Period()];

  constructor(
    private readonly boxesPerPeriod = 2048,
    private readonly maxPeriods = 16,
  ) {}

  get size(): number {
    return this.periods.reduce((sum, { count }) => sum + count, 0);
  }

  /** No box may be earlier than those already added. */
  add(boxes: readonly TimedBox[]): void {
    const { periods } = this;
    if (periods[periods.length - 1].add(boxes).count < this.boxesPerPeriod) return;
    periods.push(new Period());
    if (periods.length <= this.maxPeriods) return;
    const oldest = periods.slice(0, 2).flatMap(({ tree }) => tree.all());
    periods.splice(0, 2, new Period().add(coarsen(oldest, this.boxesPerPeriod)));
  }

  /** Whether anything changed in the box at the moment or after. The box may reach past 180°. */
  touches(box: Box, since: Moment): boolean {
    const { periods } = this;
    for (const shift of worldShifts(box)) {
      const seen = shift === 0 ? box : { ...box, minX: box.minX - shift, maxX: box.maxX - shift };
      for (let i = periods.length - 1; i >= 0; i--) {
        if (periods[i].last >= since && periods[i].touches(seen, since)) return true;
      }
    }
    return false;
  }
}
