import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { joinFields, splitFields } from '../../../../workers/common/field-list.js';
import { FilterError } from '../../../../workers/common/filter/error.js';
import { checkFilterFields } from '../../../../workers/common/filter/fields.js';
import { parseFilter } from '../../../../workers/common/filter/parse.js';
import { spellName } from '../../../../workers/common/filter/tokens.js';

describe('the filter parser', () => {
  it('binds NOT tighter than AND, and AND tighter than OR', () => {
    expect(parseFilter('a = 1 or not b = 2 And c = 3')).toMatchObject({
      type: 'or',
      terms: [{ type: 'compare' }, { type: 'and', terms: [{ type: 'not' }, { type: 'compare' }] }],
    });
  });

  it.each([
    ["'it''s'", "it's"],
    ["'C:\\'", 'C:\\'],
    ["''", ''],
    ['-1.5e3', -1500],
    ['.5', 0.5],
    ['TRUE', true],
    ["DATE('2024-02-29')", '2024-02-29'],
    ["timestamp('2024-02-29T01:02:03.5Z')", '2024-02-29T01:02:03.5Z'],
  ])('reads the literal %s', (text, value) => {
    expect(parseFilter(`a=${text}`)).toMatchObject({ right: { type: 'literal', value } });
  });

  it.each(['date', 'casei', 'addr:street', 'größe', '名前', 'a.b'])(
    'takes %s as a name with no quotes',
    (name) => expect(parseFilter(`${name} IS NULL`)).toMatchObject({ operand: { name } }),
  );

  it.each([
    ['', 1, 'expected a field or a value, found the end'],
    ['a = ', 5, 'found the end'],
    ['a == 1', 4, 'found "="'],
    ["a = 'open", 5, 'never closed'],
    ["a = 'open''", 5, 'never closed'],
    ['a = 1 b = 2', 7, 'expected AND, OR or the end'],
    ['a = 1; DROP TABLE t', 6, 'unexpected ";"'],
    ['(a = 1', 7, 'expected ")"'],
    ['a IN ()', 7, 'expected a field or a value'],
    ['a NOT = 1', 7, 'IN, BETWEEN or LIKE'],
    ['a BETWEEN 1 OR 2', 13, 'expected AND'],
    ['a = NULL', 5, 'IS NULL'],
    ['a LIKE b', 8, 'a pattern'],
    ["a LIKE 'x\\'", 8, 'lone backslash'],
    ['a = 1e999', 5, 'too large'],
    ["a = DATE('2023-02-29')", 10, '2024-05-31'],
    ['process.exit(1) = 1', 1, 'the only functions'],
    ["a = '\0'", 6, 'null character'],
    ['a', 2, 'expected a comparison'],
  ])('points at the fault in %j', (text, character, reason) => {
    expect(() => parseFilter(text)).toThrow(`at character ${character}: `);
    expect(() => parseFilter(text)).toThrow(reason);
  });

  it('limits length, depth and the number of conditions', () => {
    expect(() => parseFilter(`a = '${'x'.repeat(8186)}'`)).not.toThrow();
    expect(() => parseFilter(`a = '${'x'.repeat(8187)}'`)).toThrow('8192 characters');
    expect(() => parseFilter(`${'('.repeat(32)}a=1${')'.repeat(32)}`)).not.toThrow();
    for (const opening of ['(', 'NOT ', 'CASEI(']) {
      expect(() => parseFilter(opening.repeat(1000))).toThrow('32 levels');
    }
    expect(() => parseFilter(Array(128).fill('a=1').join(' OR '))).not.toThrow();
    expect(() => parseFilter(Array(129).fill('a=1').join(' OR '))).toThrow('128 conditions');
  });

  it('answers any run of tokens with a tree or a place in the text', () => {
    const tokens = `a "b" 'c' 1 ( ) , = <> NOT AND OR IN IS NULL LIKE BETWEEN CASEI DATE TRUE ' " \\`;
    const texts = fc.array(fc.constantFrom(...tokens.split(' '))).map((run) => run.join(' '));
    const property = fc.property(texts, (text) => {
      try {
        expect(parseFilter(text)).toHaveProperty('type');
      } catch (error) {
        expect(error).toBeInstanceOf(FilterError);
        expect((error as FilterError).at).toBeLessThanOrEqual(text.length);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

describe('names of fields', () => {
  const names = fc.oneof(
    fc.string({ unit: fc.constantFrom(...'a1 ,"\'é') }),
    fc.constantFrom('and', 'NULL'),
  );

  it('can all be spelled in a filter and in a list', () => {
    const property = fc.property(fc.uniqueArray(names, { minLength: 1 }), (list) => {
      const operand = { name: list[0] };
      expect(parseFilter(`${spellName(list[0])} IS NULL`)).toMatchObject({ operand });
      expect(splitFields(joinFields(list))).toEqual(list);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('are checked, with the place of the first unknown one and a hint', () => {
    const check = (text: string) => () =>
      checkFilterFields(parseFilter(text), new Set(['Name', 'pop 2020']));
    expect(check('Name = \'x\' AND "pop 2020" > 1')).not.toThrow();
    expect(check("1 = 1 OR CASEI(name) = 'x'")).toThrow(/character 16: .* did you mean Name\?/);
    expect(check('Name IN (1, x)')).toThrow('no field "x"; the fields are Name, "pop 2020"');
  });
});
