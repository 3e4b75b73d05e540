import fc from 'fast-check';

type Value = string | number | boolean;
type Properties = Record<string, Value | null | undefined>;
type Truth = boolean | null;

/** A filter's text with its plain meaning, made side by side so that no parser comes between. */
export interface Written<T> {
  text: string;
  evaluate: (properties: Properties) => T;
}

const numbers = fc.constantFrom(-2, 0, 1, 1.5, 7, 1e21);
const texts = fc.oneof(
  fc.string({ unit: fc.constantFrom(..."aAb%_'\\\n😀ｚ"), maxLength: 3 }),
  fc.constantFrom('1', 'true', 'a', 'A'),
);
const values = fc.oneof(numbers, texts, fc.boolean());

/** Any field may be null or absent, and `mixed` has values of every type. */
export const anyProperties: fc.Arbitrary<Properties> = fc.record(
  {
    size: fc.option(numbers),
    'the name': fc.option(texts),
    open: fc.option(fc.boolean()),
    mixed: fc.option(values),
  },
  { requiredKeys: [], noNullPrototype: true },
);

const quoted = (text: string) => `'${text.replaceAll("'", "''")}'`;

const literals = values.map((value) => ({
  text: typeof value === 'string' ? quoted(value) : String(value),
  evaluate: () => value,
}));

const fields = fc.constantFrom('size', 'the name', 'open', 'mixed').map((name) => ({
  text: `"${name}"`,
  evaluate: (properties: Properties) => properties[name] ?? null,
}));

const folded = (inner: Written<Value | null>): Written<Value | null> => ({
  text: `CASEI(${inner.text})`,
  evaluate(properties) {
    const value = inner.evaluate(properties);
    return typeof value === 'string' ? value.toUpperCase() : null;
  },
});

const subjects = fc.oneof(fields, fields, fields.map(folded));
const operands = fc.oneof(literals, literals, literals, fields, literals.map(folded));

const ORDERS = { '=': [0], '<>': [-1, 1], '<': [-1], '<=': [-1, 0], '>': [1], '>=': [0, 1] };

function compare(a: Value | null, operator: keyof typeof ORDERS, b: Value | null): Truth {
  if (a === null || b === null || typeof a !== typeof b) return null;
  const order =
    typeof a === 'string' ? Buffer.from(a).compare(Buffer.from(b as string)) : Math.sign(+a - +b);
  return ORDERS[operator].includes(order);
}

const not = (truth: Truth) => (truth === null ? null : !truth);
const some = (truths: Truth[]) => truths.includes(true) || (truths.includes(null) ? null : false);
const every = (truths: Truth[]) => not(some(truths.map(not)));

const PATTERN_PIECES = {
  a: 'a',
  A: 'A',
  '😀': '😀',
  '%': '.*',
  _: '.',
  '\\%': '%',
  '\\\\': '\\\\',
};
const patterns = fc.array(fc.constantFrom(...Object.entries(PATTERN_PIECES)), { maxLength: 4 });

/** The form with NOT in the middle, or the one without. */
function negatable(negated: boolean, text: string, evaluate: Written<Truth>['evaluate']) {
  return {
    text: text.replace('¬', negated ? 'NOT ' : ''),
    evaluate: (properties: Properties) => (negated ? not : (t: Truth) => t)(evaluate(properties)),
  };
}

const operators = fc.constantFrom(...(Object.keys(ORDERS) as (keyof typeof ORDERS)[]));

const conditions: fc.Arbitrary<Written<Truth>> = fc.oneof(
  fc.tuple(subjects, operators, operands).map(([a, operator, b]) => ({
    text: `${a.text} ${operator} ${b.text}`,
    evaluate: (p: Properties) => compare(a.evaluate(p), operator, b.evaluate(p)),
  })),
  fc
    .tuple(fc.boolean(), subjects)
    .map(([negated, a]) => negatable(negated, `${a.text} IS ¬NULL`, (p) => a.evaluate(p) === null)),
  fc
    .tuple(fc.boolean(), subjects, operands, operands)
    .map(([negated, a, low, high]) =>
      negatable(negated, `${a.text} ¬BETWEEN ${low.text} AND ${high.text}`, (p) =>
        every([
          compare(a.evaluate(p), '>=', low.evaluate(p)),
          compare(a.evaluate(p), '<=', high.evaluate(p)),
        ]),
      ),
    ),
  fc
    .tuple(fc.boolean(), subjects, fc.array(operands, { minLength: 1, maxLength: 3 }))
    .map(([negated, a, list]) =>
      negatable(negated, `${a.text} ¬IN (${list.map(({ text }) => text).join(', ')})`, (p) =>
        some(list.map((item) => compare(a.evaluate(p), '=', item.evaluate(p)))),
      ),
    ),
  fc.tuple(fc.boolean(), subjects, patterns).map(([negated, a, pieces]) => {
    const pattern = quoted(pieces.map(([written]) => written).join(''));
    const expression = new RegExp(`^${pieces.map(([, meaning]) => meaning).join('')}$`, 'su');
    return negatable(negated, `${a.text} ¬LIKE ${pattern}`, (p) => {
      const value = a.evaluate(p);
      return typeof value === 'string' ? expression.test(value) : null;
    });
  }),
);

/** Filters over the fields of `anyProperties`. */
export const anyFilter = fc.letrec<{ filter: Written<Truth> }>((tie) => ({
  filter: fc.oneof(
    { maxDepth: 3 },
    conditions,
    tie('filter').map((term) => ({
      text: `NOT (${term.text})`,
      evaluate: (p: Properties) => not(term.evaluate(p)),
    })),
    fc.tuple(fc.boolean(), tie('filter'), tie('filter')).map(([isAnd, a, b]) => ({
      text: `(${a.text}) ${isAnd ? 'AND' : 'OR'} (${b.text})`,
      evaluate: (p: Properties) => (isAnd ? every : some)([a.evaluate(p), b.evaluate(p)]),
    })),
  ),
})).filter;
