import type { LayerSnapshot, SnapshotSummary } from '../../workers/common/layer.js';
import type { AppliedChanges, BuildRules, Built } from '../../workers/common/live/tasks.js';
import type { Lines } from '../../workers/common/live/write.js';
import type { LayerData } from '../sources/layer-source.js';
import type { Builders } from './builders.js';
import { countToAbsorb, planMerge, type Weighed } from './merge-policy.js';
import { joinSummaries } from './summary.js';

class Entry implements Weighed {
  snapshot: LayerSnapshot;
  readonly summary: SnapshotSummary;
  retired = 0;
  busy = false;

  constructor({ snapshot, summary }: Built) {
    this.snapshot = snapshot;
    this.summary = summary;
  }

  get waste(): number {
    return this.retired / this.summary.featureCount;
  }

  get weight(): number {
    return this.snapshot.byteLength * (1 - this.waste);
  }
}

/** Puts a finished merge in place of the snapshots that it was made from. */
export type Install = () => Promise<void>;

/**
 * A live layer's snapshots, oldest first. `replace`, `apply` and each `Install` must take turns;
 * the merges themselves run beside them.
 */
export class SnapshotList {
  private entries: Entry[] = [];
  /** Counts steps rather than the store's versions, as `retiredAt` has only 32 bits. */
  private tick = 0;
  private wholeIds = 0;

  constructor(
    private readonly rules: BuildRules,
    private readonly builders: Builders,
  ) {}

  /** Whether only `replace` may follow. */
  get isOutOfTicks(): boolean {
    return this.tick >= 2 ** 32 - 1;
  }

  /** Whether tiles carry serial numbers for want of whole-number ids. */
  get isNumbered(): boolean {
    return this.wholeIds === 0;
  }

  get isEmpty(): boolean {
    return this.entries.length === 0;
  }

  get data(): LayerData {
    return {
      snapshots: snapshotsOf(this.entries),
      version: this.tick,
      isNumbered: this.isNumbered,
      summary: joinSummaries(this.entries.map(({ summary }) => summary)),
    };
  }

  async replace(chunks: Lines[], { inBackground = false } = {}): Promise<void> {
    const { builders } = this;
    const run = inBackground ? 'runInBackground' : 'run';
    const { added, wholeIds } =
      chunks.length === 0
        ? { added: [], wholeIds: 0 }
        : await builders[run]('buildLayer', { ...this.rules, chunks }, bytesOf(chunks));
    builders.drop(chunks);
    this.setEntries(added.map((built) => new Entry(built)));
    this.tick = 0;
    this.wholeIds = wholeIds;
  }

  async apply(chunks: Lines[]): Promise<Pick<AppliedChanges, 'boxes' | 'outline'>> {
    const { entries, builders } = this;
    const bytes = bytesOf(chunks);
    const absorb = countToAbsorb(entries, bytes);
    const kept = entries.slice(0, entries.length - absorb);
    const absorbed = entries.slice(kept.length);
    absorbed.forEach((entry) => (entry.busy = true));
    const input = { chunks, snapshots: snapshotsOf(entries), absorb, tick: this.tick + 1 };
    const applied = await builders.run('applyChanges', { ...this.rules, ...input }, bytes);

    applied.retired.forEach(({ count, retiredAt }, index) => {
      kept[index].retired += count;
      // Cuts that are under way hold the old object, which must stay as it is.
      if (retiredAt) kept[index].snapshot = { ...kept[index].snapshot, retiredAt };
    });
    const left = kept.filter((entry) => entry.busy || entry.waste < 1);
    builders.drop(chunks);
    this.setEntries([...left, ...applied.added.map((built) => new Entry(built))]);
    this.tick = input.tick;
    this.wholeIds += applied.wholeIds;
    return applied;
  }

  /** Starts the next merge that is due, if one is. */
  startMerge(): Promise<Install> | undefined {
    const range = planMerge(this.entries);
    return range && this.merge(this.entries.slice(...range));
  }

  clear(): void {
    this.setEntries([]);
  }

  private async merge(sources: Entry[]): Promise<Install> {
    const { tick, builders } = this;
    const retiredBefore = retiredIn(sources);
    const input = { snapshots: snapshotsOf(sources), tick, build: this.rules.build };
    const weight = sources.reduce((sum, entry) => sum + entry.weight, 0);
    sources.forEach((entry) => (entry.busy = true));
    const built = await builders.runInBackground('mergeSnapshots', input, weight);

    return async () => {
      const start = this.entries.indexOf(sources[0]);
      // The layer was replaced meanwhile.
      if (start < 0) return builders.drop(built ? [built.snapshot] : []);
      const merged = built ? [new Entry(built)] : [];
      for (const entry of merged) {
        entry.retired = retiredIn(sources) - retiredBefore;
        if (entry.retired === 0) continue;
        const { featureCount } = entry.summary;
        const during = { snapshots: snapshotsOf(sources), tick, featureCount };
        entry.snapshot.retiredAt = await builders.run('retiredDuringMerge', during, 0);
      }
      const left = merged.filter((entry) => entry.waste < 1);
      this.setEntries(this.entries.toSpliced(start, sources.length, ...left));
    };
  }

  private setEntries(entries: Entry[]): void {
    const dropped = this.entries.filter((entry) => !entries.includes(entry));
    this.builders.drop(dropped.map(({ snapshot }) => snapshot));
    this.entries = entries;
  }
}

const snapshotsOf = (entries: Entry[]): LayerSnapshot[] => entries.map(({ snapshot }) => snapshot);
const retiredIn = (entries: Entry[]): number =>
  entries.reduce((sum, { retired }) => sum + retired, 0);
const bytesOf = (chunks: Lines[]): number => chunks.reduce((sum, { length }) => sum + length, 0);
