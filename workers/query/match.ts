import { fieldsIn } from '../common/filter/fields.js';
import type { Filter } from '../common/filter/tree.js';
import type { Value } from '../common/layer.js';
import type { Box } from '../common/mercator.js';
import { toValue } from '../common/values.js';
import { checkDeadline } from '../cut/deadline.js';
import type { SnapshotView } from '../snapshot/view.js';
import { compileFilter, type Test, TRUE } from './evaluate.js';
import { Matcher } from './matcher.js';

type Properties = Record<string, unknown>;

const FILTERS_KEPT = 8;
/** Room for one filter's verdicts. It is fixed, so a new filter costs no more on a larger layer. */
const SLOTS_PER_FIELD = 2 ** 16;
const SLOTS_PER_FILTER = 2 ** 18;
const VERDICTS_PER_DEADLINE_CHECK = 1024;

/** A map asks for many tiles with one filter, and each comes as a new copy of the tree. */
const recentMatchers = new WeakMap<SnapshotView, Map<string, Matcher>>();

/** Tests properties as they were read, by the values that they will have once published. */
export function matchProperties(filter: Filter): (properties: Properties) => boolean {
  const test = compileFilter<Properties>(filter, {
    field: (name) => (properties) =>
      Object.hasOwn(properties, name) ? toValue(properties[name]) : undefined,
  });
  return (properties) => test(properties) === TRUE;
}

export function matchSnapshot(filter: Filter, view: SnapshotView): (feature: number) => boolean {
  return matcherFor(filter, view).matches;
}

/** `box` is where the task will look, if it goes by place. */
export function matcherFor(filter: Filter, view: SnapshotView, box?: Box): Matcher {
  let recent = recentMatchers.get(view);
  if (!recent) recentMatchers.set(view, (recent = new Map<string, Matcher>()));
  const key = JSON.stringify(filter);
  let matcher = recent.get(key);
  if (!matcher) {
    if (recent.size === FILTERS_KEPT) recent.delete(recent.keys().next().value!);
    recent.set(key, (matcher = new Matcher(compileForSnapshot(filter, view), view)));
  }
  matcher.beginTask(box);
  return matcher;
}

function compileForSnapshot(filter: Filter, view: SnapshotView): Test<number> {
  const share = SLOTS_PER_FILTER / fieldsIn(filter).length;
  const slots = 2 ** Math.ceil(Math.log2(Math.min(view.valueCount + 1, SLOTS_PER_FIELD, share)));
  return compileFilter<number>(filter, {
    field(name) {
      const key = view.keys.indexOf(name);
      return (feature) => valueOrNone(view, view.valueIndexOf(feature, key));
    },
    shortcut(part) {
      const [name, ...others] = new Set(fieldsIn(part).map((field) => field.name));
      if (name === undefined || others.length > 0) return undefined;
      return testByValue(part, view, view.keys.indexOf(name), slots);
    },
  });
}

/** A part that names one field depends on its value alone, so each verdict is remembered. */
function testByValue(part: Filter, view: SnapshotView, key: number, slots: number): Test<number> {
  const decide = compileFilter<Value | undefined>(part, { field: () => (value) => value });
  const ifMissing = decide(undefined);
  // A slot holds a value's number plus one, and in its two lowest bits the truth plus one.
  const verdicts = new Int32Array(slots);
  const mask = slots - 1;
  let decided = 0;
  return (feature) => {
    const number = view.valueIndexOf(feature, key);
    if (number < 0) return ifMissing;
    const verdict = verdicts[number & mask];
    if (verdict >> 2 === number + 1) return (verdict & 3) - 1;
    if (++decided % VERDICTS_PER_DEADLINE_CHECK === 0) checkDeadline();
    const truth = decide(view.valueAt(number));
    verdicts[number & mask] = ((number + 1) << 2) | (truth + 1);
    return truth;
  };
}

function valueOrNone(view: SnapshotView, number: number): Value | undefined {
  return number < 0 ? undefined : view.valueAt(number);
}
