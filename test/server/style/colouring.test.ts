import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { colourBy } from '../../../server/style/colouring.js';
import { THEMES } from '../../../server/style/theme.js';
import { FieldTally } from '../../../workers/common/field-stats.js';

function statsOf(values: (string | number)[]) {
  const tally = new FieldTally();
  for (const value of new Set(values))
    tally.add(value, values.filter((one) => one === value).length);
  return tally.describe('a');
}

const labelsOf = (values: (string | number)[], featureCount = values.length) =>
  colourBy(statsOf(values), featureCount, THEMES.light).legend.map(({ label }) => label);

describe('colouring by a field', () => {
  it('breaks a quantity at round numbers', () => {
    const values = Array.from({ length: 1000 }, (_, index) => index + 13);
    expect(labelsOf(values, 1001)).toEqual([
      '13 – 200',
      '200 – 400',
      '400 – 600',
      '600 – 800',
      '800 – 900',
      '900 – 1,012',
      'No value',
    ]);
  });

  it('gives the commonest categories a colour each, and the rest one together', () => {
    expect(labelsOf([...'abcdefghijkl', 'l'])).toEqual([...'labcdefghi', 'Other']);
  });

  it('has breaks that rise, and a histogram that adds up, for any numbers', () => {
    const numbers = fc.oneof(
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      fc.nat(20),
      fc.constant(0),
    );
    const property = fc.property(fc.array(numbers, { minLength: 30, maxLength: 80 }), (values) => {
      const stats = statsOf(values);
      expect(stats.histogram!.reduce((a, b) => a + b)).toBe(values.length);
      expect(Number.isFinite(stats.mean)).toBe(true);
      fc.pre(stats.distinct > 10);
      const step = colourBy(stats, values.length, THEMES.dark).scale as number[];
      const breaks = step.slice(3).filter((_, index) => index % 2 === 0);
      expect(breaks.length).toBeGreaterThan(0);
      expect(breaks).toEqual([...new Set(breaks)].sort((a, b) => a - b));
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
