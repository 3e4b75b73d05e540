import { EventEmitter } from 'node:events';
import type { Logger } from 'pino';
import { UserError } from '../../workers/common/errors.js';
import { chooseNames, faultOfName } from './names.js';
import type { Source, SourceChange } from './source.js';

interface CatalogEvents {
  add: [source: Source];
  change: [source: Source, change: SourceChange];
  remove: [source: Source];
}

/** The sources that are published now. Whoever adds a source also removes and closes it. */
export class Catalog extends EventEmitter<CatalogEvents> {
  /** Makes the source that `a,b` stands for. The cache knows a source by identity, so reuse them. */
  combine?: (members: Source[]) => Source;
  /** Pending while the inputs named at start are still being searched for sources. */
  discovery: Promise<unknown> = Promise.resolve();
  /** The databases that have not answered since the start. Some may hold sources of any name. */
  readonly awaited = new Set<{ mayAddSources: boolean }>();
  private readonly sources = new Map<string, Source>();
  private readonly unlisted = new WeakSet<Source>();
  private readonly versions = new WeakMap<Source, number>();

  /** No discovered source is given one of the `configured` names. */
  constructor(
    private readonly configured: ReadonlySet<string>,
    private readonly log: Logger,
  ) {
    super();
  }

  get(name: string): Source | undefined {
    return this.sources.get(name);
  }

  /** Those that are not listed too. */
  all(): Source[] {
    return [...this.sources.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** By name. */
  list(): Source[] {
    return this.all().filter((source) => !this.unlisted.has(source));
  }

  /** Like `get`, but it also takes `a,b`. */
  resolve(name: string): Source | undefined {
    const source = this.sources.get(name);
    if (source || !name.includes(',')) return source;
    const members = name.split(',').map((member) => this.sources.get(member));
    return members.every((member) => member !== undefined) ? this.combine?.(members) : undefined;
  }

  /** One that is not listed answers to its name all the same. */
  add(source: Source, { isListed = true } = {}): void {
    const fault = faultOfName(source.name);
    if (fault) throw new UserError(fault);
    if (this.sources.has(source.name)) {
      throw new UserError(`there is already a source named "${source.name}"`, 'conflict');
    }
    this.sources.set(source.name, source);
    if (!isListed) this.unlisted.add(source);
    this.emit('add', source);
  }

  remove(source: Source): void {
    if (this.sources.get(source.name) !== source) return;
    this.sources.delete(source.name);
    this.emit('remove', source);
  }

  /** Tells those who follow changes. Tiles must already show the change. */
  announce(source: Source, change: SourceChange): void {
    this.versions.set(source, change.version);
    if (this.sources.get(source.name) === source) this.emit('change', source, change);
  }

  /** The version that a source last announced. */
  versionOf(source: Source): number {
    return this.versions.get(source) ?? 0;
  }

  /** Whether a database that has yet to answer may bring a source of this name. */
  mayYetHave(name: string): boolean {
    return this.isFree(name) && [...this.awaited].some(({ mayAddSources }) => mayAddSources);
  }

  isFree(name: string): boolean {
    return !this.sources.has(name) && !this.configured.has(name) && !faultOfName(name);
  }

  /**
   * Free names for discovered sources, each of which offers its names from the plainest to the most
   * qualified. Add the sources before anything is awaited, as the names are not held.
   */
  chooseNames(offers: readonly (readonly string[])[]): string[] {
    const names = chooseNames(offers, (name) => !this.isFree(name));
    names.forEach((name, index) => {
      const [wanted] = offers[index];
      if (name === wanted) return;
      const cause = faultOfName(wanted) ? 'cannot be used' : 'is not unique';
      this.log.warn({ source: name }, `The name "${wanted}" ${cause}: serving it as "${name}"`);
    });
    return names;
  }
}
