import { FieldTally } from '../common/field-stats.js';
import type { Selection } from '../common/filter/tree.js';
import type { Layer, SnapshotSummary, Value } from '../common/layer.js';
import type { PackedJson, Stats } from '../common/query.js';
import type { Encoding } from '../common/tile.js';
import { checkDeadline } from '../cut/deadline.js';
import type { TaskContext } from '../threads/runner.js';
import { packJson } from './answers.js';
import { countOf, type Matches, select } from './select.js';

interface StatsInput {
  layer: Layer;
  summary: Pick<SnapshotSummary, 'bounds' | 'kinds' | 'fields'>;
  selection: Selection;
  encoding: Encoding;
}

type ValueCounter = (field: string, visit: (value: Value, count: number) => void) => void;

export function computeStats(input: StatsInput, context: TaskContext): PackedJson {
  const { layer, summary, selection, encoding } = input;
  const wanted = new Set(selection.fields ?? summary.fields.map(({ name }) => name));
  const selected = select(layer, selection).sort((a, b) => b.count - a.count);
  const [largest, ...others] = wanted.size > 0 ? selected.map((one) => valuesOf(one, wanted)) : [];

  const fields = summary.fields
    .filter(({ name }) => wanted.has(name))
    .map(({ name, type }) => {
      // Snapshots share values. Those of the largest, which for a file is all, need no map.
      const elsewhere = new Map<Value, number>();
      for (const countValues of others) {
        countValues(name, (value, count) =>
          elsewhere.set(value, (elsewhere.get(value) ?? 0) + count),
        );
      }
      const tally = new FieldTally();
      largest?.(name, (value, count) => {
        tally.add(value, count + (elsewhere.get(value) ?? 0));
        elsewhere.delete(value);
      });
      elsewhere.forEach((count, value) => tally.add(value, count));
      return tally.describe(name, type);
    });
  const { bounds, kinds } = summary;
  const value: Stats = { featureCount: countOf(selected), bounds, kinds, fields };
  return packJson({ value, encoding }, context);
}

/** Sorts the value numbers by key in two passes, so the cost does not multiply with the fields. */
function valuesOf({ view, count, featureAt }: Matches, wanted: Set<string>): ValueCounter {
  const { tags } = view.sections;
  const eachTag = (visit: (key: number, value: number) => void): void => {
    for (let index = 0; index < count; index++) {
      const feature = featureAt(index);
      const end = view.firstTagOf(feature + 1);
      for (let at = view.firstTagOf(feature); at < end; at += 2) visit(tags[at], tags[at + 1]);
    }
  };
  const sizes = new Int32Array(view.keys.length);
  eachTag((key) => sizes[key]++);
  const columns = view.keys.map((name, key) => new Int32Array(wanted.has(name) ? sizes[key] : 0));
  sizes.fill(0);
  eachTag((key, value) => {
    if (columns[key].length > 0) columns[key][sizes[key]++] = value;
  });

  const columnsByName = new Map(view.keys.map((name, key) => [name, columns[key]]));
  const counts = new Int32Array(view.valueCount);
  return (field, visit) => {
    checkDeadline();
    const column = columnsByName.get(field) ?? [];
    for (const number of column) counts[number]++;
    for (const number of column) {
      if (counts[number] > 0) visit(view.valueAt(number), counts[number]);
      counts[number] = 0;
    }
  };
}
