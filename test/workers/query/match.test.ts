import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { parseFilter } from '../../../workers/common/filter/parse.js';
import { matchProperties, matchSnapshot } from '../../../workers/query/match.js';
import { SnapshotBuilder } from '../../../workers/snapshot/builder.js';
import { openSnapshot } from '../../../workers/snapshot/view.js';
import { anyFilter, anyProperties } from '../../support/filters.js';

function viewOf(rows: Record<string, unknown>[]) {
  const builder = new SnapshotBuilder();
  for (const properties of rows) {
    builder.add({ properties, geometry: { type: 'Point', coordinates: [0, 0] } });
  }
  return openSnapshot(builder.finish().snapshot);
}

describe('a filter', () => {
  it('agrees with a plain evaluation, on properties and on a snapshot', () => {
    const rows = fc.sample(anyProperties, { seed: 1, numRuns: 150 });
    const view = viewOf(rows);
    const property = fc.property(anyFilter, ({ text, evaluate }) => {
      const filter = parseFilter(text);
      const expected = rows.map((row) => evaluate(row) === true);
      expect(rows.map(matchProperties(filter)), text).toEqual(expected);
      expect([...rows.keys()].map(matchSnapshot(filter, view)), text).toEqual(expected);
    });
    fc.assert(property, { seed: 1, numRuns: 1500 });
  });

  it.each([
    ["CASEI(a) = CASEI('STRASSE')", { a: 'Straße' }, true],
    ["CASEI(a) LIKE CASEI('οδος%')", { a: 'ΟΔΟΣΑ' }, true],
    ['a = 5', { a: '5' }, false],
    ['NOT a = 5', { a: '5' }, false],
    ['a <> 5', {}, false],
    ['a = 5 OR TRUE', {}, true],
    ['a <> 5 AND FALSE', { a: 1 }, false],
    ['constructor IS NULL', {}, true],
    ["a = '9007199254740993'", { a: 9007199254740993n }, true],
    [`a LIKE '%"b":1%'`, { a: { b: 1 } }, true],
    ["a >= DATE('2024-05-31')", { a: new Date('2024-05-31T10:00:00Z') }, true],
    ["a >= TIMESTAMP('2024-05-31T10:00:00Z')", { a: new Date('2024-05-31T10:00:00Z') }, true],
    ["a > TIMESTAMP('2024-05-31T10:00:00Z')", { a: '2024-05-31T10:00:00.000001Z' }, true],
    ["a < TIMESTAMP('2024-05-31T10:00:00.15Z')", { a: '2024-05-31T10:00:00.1Z' }, true],
    ["a IN (TIMESTAMP('2024-05-31T23:00:10Z'))", { a: '2024-06-01T04:30:10+05:30' }, true],
    ["a = TIMESTAMP('2024-05-31T10:00:00.0Z')", { a: '2024-05-31 10:00:00+00' }, true],
    ["a = '2024-05-31T10:00:00Z'", { a: '2024-05-31T10:00:00.000Z' }, false],
  ])('%s on %o is %s', (text, properties, expected) => {
    expect(matchProperties(parseFilter(text))(properties)).toBe(expected);
    expect(matchSnapshot(parseFilter(text), viewOf([properties]))(0)).toBe(expected);
  });

  it('is decided once for each distinct value, also across tasks', () => {
    const view = viewOf(Array.from({ length: 1000 }, (_, index) => ({ kind: `k${index % 3}` })));
    const reads = vi.spyOn(view, 'valueAt');
    for (let task = 0; task < 2; task++) {
      const matches = matchSnapshot(parseFilter("kind = 'k1' OR kind LIKE '%2'"), view);
      expect([...Array(1000).keys()].filter(matches)).toHaveLength(666);
    }
    expect(reads).toHaveBeenCalledTimes(3);
  });

  it('stays right with more distinct values than it can remember', () => {
    const view = viewOf(Array.from({ length: 70_000 }, (_, size) => ({ size })));
    const matches = matchSnapshot(parseFilter('size < 100'), view);
    expect([...Array(70_000).keys()].filter(matches)).toHaveLength(100);
  });

  it('ends on a pattern that would take a backtracking matcher for ever', () => {
    const matches = matchProperties(parseFilter(`a LIKE '${'%a'.repeat(200)}b'`));
    expect(matches({ a: 'a'.repeat(5000) })).toBe(false);
    expect(matches({ a: `${'a'.repeat(5000)}b` })).toBe(true);
  });
});
