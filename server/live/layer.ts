import { messageOf, UserError } from '../../workers/common/errors.js';
import { parseFilter } from '../../workers/common/filter/parse.js';
import { unpackBoxes } from '../../workers/common/live/boxes.js';
import type { Changes, Outcome, Write } from '../../workers/common/live/write.js';
import { type TileAddress, tileBox, WORLD_BOUNDS } from '../../workers/common/mercator.js';
import type { SourceSettings } from '../config/source-schema.js';
import type { Context } from '../context.js';
import { LayerSource } from '../sources/layer-source.js';
import { buildSettings } from '../sources/settings.js';
import type { Moment } from '../sources/source.js';
import type { Builders } from './builders.js';
import { ChangeLog } from './change-log.js';
import { Grouper } from './grouper.js';
import { LiveQueries } from './queries.js';
import { SnapshotList } from './snapshot-list.js';
import type { LiveStore } from './store.js';

export interface LayerParts {
  store: LiveStore;
  builders: Builders;
}

const RETRY_MS = 1000;
/** Enough to spread the cost of a sync, yet one group is built while the next is committed. */
const MAX_COMMIT_BYTES = 80_000;

/** Serves a layer of the store, and follows its changes, whoever made them. */
export class LiveLayer extends LayerSource {
  /** The store's version that is being served, once one is. */
  version: number | undefined;
  exists = false;
  override readonly queries: LiveQueries;
  private readonly store: LiveStore;
  private readonly list: SnapshotList;
  private readonly commits: Grouper<Write, Outcome>;
  private changeLog = new ChangeLog();
  private lastChange: Moment = -Infinity;
  /** Set while the list may be out of step with `version`. */
  private needsWhole = true;
  private lastTurn: Promise<unknown> = Promise.resolve();
  private nextRead: Promise<void> | undefined;
  private retry: NodeJS.Timeout | undefined;

  /** `onPresence` is told when the layer has been loaded whole, which may create or remove it. */
  constructor(
    name: string,
    settings: SourceSettings,
    context: Context,
    { store, builders }: LayerParts,
    private readonly onPresence: () => void,
  ) {
    super(name, settings, context);
    const filter = settings.filter === undefined ? undefined : parseFilter(settings.filter);
    // Stored features hold their id in `id`, whichever property it came from.
    const build = { ...buildSettings(settings), id: undefined };
    this.store = store;
    this.list = new SnapshotList({ build, filter }, builders);
    this.queries = new LiveQueries(this, context.pools, store, filter);
    this.commits = new Grouper(MAX_COMMIT_BYTES, (writes) =>
      store.write({ layer: name, orderBy: settings.order_by, writes }),
    );
  }

  /** Resolves once the write is durable and is being served. */
  async write(write: Write): Promise<Outcome> {
    const outcome = await this.commits.add(write, 'lines' in write ? write.lines.length : 0);
    if ('refused' in outcome || outcome.version === this.version) return outcome;
    await this.catchUp().catch((error: unknown) => {
      const cause = error instanceof UserError ? error.message : "the server's log has the cause";
      throw new UserError(`the write is stored, but cannot be served yet: ${cause}`, 'unavailable');
    });
    return outcome;
  }

  /** Resolves once all that the store holds now is being served. A failure is tried again. */
  catchUp(): Promise<void> {
    return (this.nextRead ??= this.inTurn(async () => {
      this.nextRead = undefined;
      if (this.list.isOutOfTicks) this.needsWhole = true;
      await this.take(await this.store.read(this.name, this.needsWhole ? undefined : this.version));
    }));
  }

  override changedSince(moment: Moment, address: TileAddress): boolean {
    if (moment <= this.changedAt) return true;
    if (moment > this.lastChange) return false;
    const { buffer, extent } = this.settings;
    return this.changeLog.touches(tileBox(address, (buffer + 1) / extent), moment);
  }

  override async close(): Promise<void> {
    clearTimeout(this.retry);
    this.list.clear();
    await super.close();
  }

  private get error(): string | undefined {
    return 'error' in this.status ? this.status.error : undefined;
  }

  private async take({ version, exists, whole, chunks }: Changes): Promise<void> {
    const { list } = this;
    // Serving anew clears the error of a store that was away.
    if (!whole && version === this.version) return this.error ? this.serve() : undefined;
    const { isNumbered: wasNumbered, isEmpty: wasEmpty } = list;
    this.needsWhole = true;
    const inBackground = this.version === undefined;
    const changed = await (whole ? list.replace(chunks, { inBackground }) : list.apply(chunks));
    if (this.isClosed) return;
    this.needsWhole = false;
    this.version = version;
    this.exists = exists;

    // Nothing is awaited from here on, so no request sees new data beside a stale cache.
    this.serve();
    if (whole) this.onPresence();
    // Features that the write did not touch then gain or lose their numbers.
    const isRenumbered = list.isNumbered !== wasNumbered && !wasEmpty && !list.isEmpty;
    if (!changed || isRenumbered) {
      this.changeLog = new ChangeLog();
      this.changeEverywhere(version);
    } else if (changed.boxes.length > 0) {
      this.lastChange = performance.now();
      this.changeLog.add(unpackBoxes(changed.boxes, this.lastChange));
      this.context.catalog.announce(this, { version, boxes: changed.outline });
    }
  }

  private serve(): void {
    if (this.isClosed) return;
    const metadata = { live_version: this.version };
    this.swap({
      ...this.list.data,
      description: { bounds: WORLD_BOUNDS, selection: 'any-field', metadata },
    });
    for (let merge; (merge = this.list.startMerge());) {
      const installed = merge.then((install) =>
        this.inTurn(async () => {
          if (this.needsWhole) return;
          await install();
          this.serve();
        }),
      );
      // Its snapshots stay marked as busy, so a merge that runs out of memory is not tried again.
      installed.catch((err: unknown) => {
        if (!this.context.closing.aborted) {
          this.context.log.error({ source: this.name, err }, 'Could not merge snapshots');
        }
      });
    }
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    const turn = this.lastTurn.then(step);
    this.lastTurn = turn.catch((error: unknown) => this.failAndRetry(error));
    return turn;
  }

  private failAndRetry(error: unknown): void {
    if (this.isClosed || this.context.closing.aborted) return;
    const isKnown = error instanceof UserError;
    const message = isKnown ? error.message : 'its changes could not be read';
    if (this.error !== message) {
      const details = { source: this.name, err: isKnown ? undefined : error };
      this.context.log.error(details, `The live layer "${this.name}": ${messageOf(error)}`);
    }
    this.fail(message);
    clearTimeout(this.retry);
    this.retry = setTimeout(() => void this.catchUp(), RETRY_MS).unref();
  }
}
