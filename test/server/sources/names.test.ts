import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { chooseNames, faultOfName } from '../../../server/sources/names.js';

describe('discovered names', () => {
  it('are qualified on both sides of a clash, and only there', () => {
    const offers = [
      ['roads', 'osm.roads'],
      ['rivers', 'osm.rivers'],
      ['roads', 'city.roads'],
    ];
    expect(chooseNames(offers, () => false)).toEqual(['osm.roads', 'rivers', 'city.roads']);
  });

  it('give way to names that are taken or reserved', () => {
    const offers = [
      ['health', 'health.csv'],
      ['roads', 'roads.csv'],
    ];
    expect(chooseNames(offers, (name) => name === 'roads')).toEqual(['health.csv', 'roads.csv']);
  });

  it('are always distinct, free and usable in a URL', () => {
    const name = fc.constantFrom('a', 'b', 'a.1', 'a,b', 'a_b', 'a/b', '_', '.', '', 'catalog');
    const offers = fc.array(fc.array(name, { minLength: 1, maxLength: 3 }));
    fc.assert(
      fc.property(offers, (offers) => {
        const names = chooseNames(offers, (name) => name === 'b');
        expect(new Set(names).size).toBe(offers.length);
        expect(names.filter((name) => name === 'b' || faultOfName(name))).toEqual([]);
      }),
      { seed: 2 },
    );
  });
});
