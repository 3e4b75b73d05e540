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
  legend: LegendEntry[];
}

/** Fifths, with the top tenth apart: most quantities on maps have a long upper tail. */
const BREAK_DECILES = [2, 4, 6, 8, 9];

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
    const label = coloured < field.count ? 'Other' : 'No value';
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
    legend: categories.map(({ value, count }, index) => ({
      colour: palette[index],
      label: value === '' ? '(empty)' : String(value),
      count,
    })),
  };
}

function byQuantity(name: string, quantiles: number[], { ramp, other }: Theme): Colouring {
  const max = quantiles[quantiles.length - 1];
  const starts = [...new Set([0, ...BREAK_DECILES].map((decile) => quantiles[decile]))];
  // Where nearly all values are the least, the deciles are too; the rest still deserve a colour.
  if (starts.length === 1) starts.push(starts[0] + (max - starts[0]) / 10);
  const colours = starts.map(
    (_, index) => ramp[Math.round((index * (ramp.length - 1)) / (starts.length - 1))],
  );
  const stops = starts.flatMap((start, index) => [start, colours[index]]).slice(1);
  const value: Expression = ['number', ['get', name], starts[0]];
  return {
    colour: ['case', ['==', ['typeof', ['get', name]], 'number'], ['step', value, ...stops], other],
    sortKey: value,
    legend: starts.map((start, index) => ({
      colour: colours[index],
      label: [...new Set([start, starts[index + 1] ?? max])]
        .map((limit) => numberFormat.format(limit))
        .join(' – '),
    })),
  };
}
