import type { FieldType, Value } from './layer.js';
import {
  type Category,
  type FieldStats,
  HISTOGRAM_BINS,
  MAX_CATEGORIES,
  type NumberStats,
  QUANTILE_STEPS,
} from './query.js';

/** Takes each distinct value of a field once, with how often it occurs, and describes them. */
export class FieldTally {
  private count = 0;
  private distinct = 0;
  private readonly types = new Set<string>();
  private readonly numbers: number[] = [];
  private readonly commonest: Category[] = [];

  add(value: Value, count: number): void {
    this.count += count;
    this.distinct++;
    this.types.add(typeof value);
    if (typeof value === 'number' && Number.isFinite(value)) {
      for (let copy = 0; copy < count; copy++) this.numbers.push(value);
    }
    const { commonest } = this;
    if (commonest.length === MAX_CATEGORIES && count <= commonest[MAX_CATEGORIES - 1].count) return;
    commonest.splice(commonest.findLastIndex((other) => other.count >= count) + 1, 0, {
      value,
      count,
    });
    if (commonest.length > MAX_CATEGORIES) commonest.pop();
  }

  describe(name: string, type: FieldType = this.type): FieldStats {
    const { count, distinct, numbers } = this;
    const isMeasure = type === 'Number' && distinct > MAX_CATEGORIES;
    return {
      name,
      type,
      count,
      distinct,
      ...(numbers.length > 0 && describeNumbers(Float64Array.from(numbers).sort())),
      ...(!isMeasure && { categories: this.commonest }),
    };
  }

  private get type(): FieldType {
    if (this.types.size > 1) return 'Mixed';
    if (this.types.has('number')) return 'Number';
    return this.types.has('boolean') ? 'Boolean' : 'String';
  }
}

function describeNumbers(sorted: Float64Array): NumberStats {
  const { length } = sorted;
  const min = sorted[0];
  const max = sorted[length - 1];
  const histogram = new Array<number>(min === max ? 1 : HISTOGRAM_BINS).fill(0);
  // Scaling by a power of two is exact, and keeps sums and spans of the largest doubles finite.
  const scale = Math.max(-min, max) > 2 ** 960 ? 2 ** -64 : 1;
  const span = max * scale - min * scale || 1;
  let sum = 0;
  for (const value of sorted) {
    sum += value * scale;
    const bin = Math.floor(((value * scale - min * scale) * HISTOGRAM_BINS) / span);
    histogram[Math.min(bin, HISTOGRAM_BINS - 1)]++;
  }
  const quantiles = Array.from(
    { length: QUANTILE_STEPS + 1 },
    (_, step) => sorted[Math.max(Math.ceil((step * length) / QUANTILE_STEPS) - 1, 0)],
  );
  return { min, max, mean: sum / length / scale, histogram, quantiles };
}
