import { fieldsIn } from '../common/filter/fields.js';
import type { Filter } from '../common/filter/tree.js';
import type { Value } from '../common/layer.js';
import { toValue } from '../common/values.js';
import { checkDeadline } from '../cut/deadline.js';
import type { SnapshotView } from '../snapshot/view.js';
import { compileFilter, type Test, TRUE } from './evaluate.js';

type Properties = Record<string, unknown>;
type FeatureTest = (feature: number) => boolean;

const FILTERS_KEPT = 8;
/** Room for one filter's verdicts. It is fixed, so a new filter costs no more on a larger layer. */
const SLOTS_PER_FIELD = 2 ** 16;
const SLOTS_PER_FILTER = 2 ** 18;
const SHARE_BEFORE_SWEEP = 1 / 32;
const STEPS_PER_DEADLINE_CHECK = 1024;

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

export function matchSnapshot(filter: Filter, view: SnapshotView): FeatureTest {
  let recent = recentMatchers.get(view);
  if (!recent) recentMatchers.set(view, (recent = new Map<string, Matcher>()));
  const key = JSON.stringify(filter);
  let matcher = recent.get(key);
  if (!matcher) {
    if (recent.size === FILTERS_KEPT) recent.delete(recent.keys().next().value!);
    recent.set(key, (matcher = new Matcher(compileForSnapshot(filter, view), view.featureCount)));
  }
  return matcher.beginTask();
}

/**
 * A cut meets features in order of place, which misses the processor's cache at every one. Once a
 * task has asked about a fair share of the layer, testing them all in stored order is cheaper, and
 * leaves a bit for each that later tasks use too.
 */
class Matcher {
  private bits: Int32Array | undefined;
  private asksLeft = 0;

  constructor(
    private readonly test: Test<number>,
    private readonly featureCount: number,
  ) {}

  beginTask(): FeatureTest {
    this.asksLeft = Math.ceil(this.featureCount * SHARE_BEFORE_SWEEP);
    return this.matches;
  }

  private readonly matches = (feature: number): boolean => {
    if (this.bits === undefined && this.asksLeft-- > 0) return this.test(feature) === TRUE;
    const bits = (this.bits ??= this.sweep());
    return (bits[feature >> 5] & (1 << feature)) !== 0;
  };

  private sweep(): Int32Array {
    const { test, featureCount } = this;
    const bits = new Int32Array((featureCount >> 5) + 1);
    for (let feature = 0; feature < featureCount; feature++) {
      if (feature % STEPS_PER_DEADLINE_CHECK === 0) checkDeadline();
      if (test(feature) === TRUE) bits[feature >> 5] |= 1 << feature;
    }
    return bits;
  }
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
    if (++decided % STEPS_PER_DEADLINE_CHECK === 0) checkDeadline();
    const truth = decide(view.valueAt(number));
    verdicts[number & mask] = ((number + 1) << 2) | (truth + 1);
    return truth;
  };
}

function valueOrNone(view: SnapshotView, number: number): Value | undefined {
  return number < 0 ? undefined : view.valueAt(number);
}
