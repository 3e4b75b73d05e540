import { access } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Changes, Lines, Outcome, WriteGroup } from '../../workers/common/live/write.js';
import type { Pools } from '../pools/index.js';
import type { LiveStore } from './store.js';

/** What one transaction changed. */
interface Step {
  from: number;
  changed: Lines;
}

/** A layer's last version, and the unread steps that lead to it without a gap. */
interface History {
  version: number;
  exists: boolean;
  steps: Step[];
}

/** A reader further behind than this reads the whole layer. */
const MAX_STEPS = 1000;

/**
 * Keeps live layers in one SQLite file, through the disk pool. No other process writes to it, so
 * recent changes wait here for their reader, and the file needs no tombstones and no index by version.
 */
export class SqliteStore implements LiveStore {
  private readonly folder: string;
  private readonly histories = new Map<string, History>();
  private claimed = false;
  private onChange: (layer: string) => void = () => {};

  constructor(
    folder: string,
    private readonly disk: Pools['disk'],
  ) {
    this.folder = resolve(folder);
  }

  async open(onChange: (layer: string) => void): Promise<void> {
    this.onChange = onChange;
    // Most servers have no state, and need not start a thread to learn it.
    const missing = await access(this.folder).catch((error: NodeJS.ErrnoException) => error.code);
    if (missing === 'ENOENT') return;
    const layers = await this.disk.run('openState', { folder: this.folder, create: false });
    this.claimed = layers !== undefined;
  }

  async list(): Promise<string[]> {
    if (!this.claimed) return [];
    return (await this.disk.run('openState', { folder: this.folder, create: false })) ?? [];
  }

  async write(group: WriteGroup): Promise<Outcome[]> {
    const { folder } = this;
    if (!this.claimed) {
      const layers = await this.disk.run('openState', { folder, create: true });
      this.claimed = true;
      // Another process may have come and gone since this one found the folder empty.
      layers?.forEach((layer) => this.onChange(layer));
    }
    const committed = await this.disk.run('commitWrites', { folder, group });
    const { from, to, exists, changed } = committed;
    const history = this.histories.get(group.layer);
    const continues = changed && history?.version === from && history.steps.length < MAX_STEPS;
    const steps = continues ? history.steps : [];
    if (changed && to > from) steps.push({ from, changed });
    this.histories.set(group.layer, { version: to, exists, steps });
    return committed.outcomes;
  }

  async read(layer: string, since?: number): Promise<Changes> {
    if (!this.claimed) return { version: 0, exists: false, whole: since !== 0, chunks: [] };
    const history = this.histories.get(layer);
    if (history && since !== undefined) {
      const { version, exists } = history;
      history.steps = history.steps.filter(({ from }) => from >= since);
      if ((history.steps[0]?.from ?? version) === since) {
        return { version, exists, whole: false, chunks: history.steps.map((step) => step.changed) };
      }
    }
    const changes = await this.disk.run('readStoredLayer', { folder: this.folder, layer });
    const { version, exists } = changes;
    if (version > 0 && !this.histories.has(layer))
      this.histories.set(layer, { version, exists, steps: [] });
    return version === since ? { version, exists, whole: false, chunks: [] } : changes;
  }

  async get(layer: string, keys: readonly string[]): Promise<Lines> {
    if (!this.claimed) return new Uint8Array();
    return this.disk.run('readStoredFeatures', { folder: this.folder, layer, keys });
  }

  async close(): Promise<void> {
    if (this.claimed) await this.disk.run('closeState', { folder: this.folder });
  }
}
