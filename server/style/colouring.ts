import type { Category, FieldStats } from '../../workers/common/query.js';
import type { Theme } from './theme.js';

export type Expression = string | number | boolean | Expression[];

export interface LegendEntry {
  colour: string;
  label: string;
  count?: number;
}

/** Colours by the values of a field. */
export interface Colouring {
  colour: Expression;
  /** Puts the greater or the rarer on top. */
  sortKey: Expression;
  /** What a point's radius is multiplied by. */
  scale: Expression;
  legend: LegendEntry[];
}

/** Fifths, with the top tenth apart: most quantities on maps have a long upper tail. */
const BREAK_DECILES = [2, 4, 6, 8, 9];
const CLASS_SCALES = [0.8, 0.9, 1, 1.15, 1.35, 1.7];
const OTHER_SCALE = 0.6;

const numberFormat = new Intl.NumberFormat('en', { maximumSignificantDigits: 7 });

/** `featureCount` lets the legend count the features that take none of the colours. */
export function colourBy(field: FieldStats, featureCount: number, theme: Theme): Colouring {
  const { type, distinct, quantiles, categories = [] } = field;
  const isQuantity = type === 'Number' && quantiles && distinct > theme.palette.length;
  const shown = categories.slice(0, theme.palette.length);
  const colouring = isQuantity
    ? byQuantity(field.name, quantiles, theme)
    : byCategory(field.name, shown, theme);

  const coloured = isQuantity ? field.count : shown.reduce((sum, { count }) => sum + count, 0);
  if (coloured < featureCount) {
    const other = field.count < featureCount ? 'Other, or no value' : 'Other';
    const label = coloured < field.count ? other : 'No value';
    colouring.legend.push({ colour: theme.other, label, count: featureCount - coloured });
  }
  return colouring;
}

function byCategory(name: string, categories: Category[], { palette, other }: Theme): Colouring {
  const choose = (outputOf: (index: number) => Expression, fallback: Expression): Expression => {
    const branches = categories.flatMap(({ value }, index) => [
      ['==', ['get', name], value],
      outputOf(index),
    ]);
    return branches.length > 0 ? ['case', ...branches, fallback] : fallback;
  };
  return {
    colour: choose((index) => palette[index], other),
    sortKey: choose((index) => index, -1),
    scale: choose(() => 1, OTHER_SCALE),
    legend: categories.map(({ value, count }, index) => ({
      colour: palette[index],
      label: value === '' ? '(empty)' : String(value),
      count,
    })),
  };
}

function byQuantity(name: string, quantiles: number[], { ramp, other }: Theme): Colouring {
  const max = quantiles[quantiles.length - 1];
  const starts = [
    ...new Set([quantiles[0], ...BREAK_DECILES.map((decile) => roundBreak(quantiles, decile))]),
  ];
  // Where nearly all values are the least, the deciles are too; the rest still deserve a colour.
  if (starts.length === 1) starts.push(starts[0] + (max - starts[0]) / 10);
  const value: Expression = ['number', ['get', name], starts[0]];
  const ofClass = <T>(outputs: readonly T[], index: number): T =>
    outputs[Math.round((index * (outputs.length - 1)) / (starts.length - 1))];
  const step = (outputs: readonly Expression[]): Expression => {
    const stops = starts.flatMap((start, index) => [start, ofClass(outputs, index)]);
    return ['step', value, ...stops.slice(1)];
  };
  return {
    colour: ['case', ['==', ['typeof', ['get', name]], 'number'], step(ramp), other],
    sortKey: value,
    scale: step(CLASS_SCALES),
    legend: starts.map((start, index) => ({
      colour: ofClass(ramp, index),
      label: [...new Set([start, starts[index + 1] ?? max])]
        .map((limit) => numberFormat.format(limit))
        .join(' – '),
    })),
  };
}

/** The roundest number that is less than halfway to the deciles on either side. */
function roundBreak(quantiles: number[], decile: number): number {
  const [below, exact, above] = quantiles.slice(decile - 1);
  for (let digits = 1; digits < 16; digits++) {
    const round = Number(exact.toPrecision(digits));
    if (round > (below + exact) / 2 && round < (exact + above) / 2) return round;
  }
  return exact;
}
