import { basename, dirname, relative, resolve, sep } from 'node:path';
import { messageOf, UserError } from '../../../workers/common/errors.js';
import { displayName, fileNameOf, isUrl } from '../../../workers/common/formats.js';
import type { Context } from '../../context.js';
import { FALLBACK_KIND, kindOfFile, type FileSource, type FileSpec } from './kinds.js';
import type { Overlap } from './overlap.js';
import { isBeingWritten, stampOf, type Stamp } from './stamp.js';

/** A layer of a file; undefined for its only one, whatever that is called today. */
export type Table = string | undefined;

/** The file changed as it was read. The next scan sees that too, and has it read again. */
class TornRead extends Error {}

/** Where a file was found, if it was not named. */
export interface Finding {
  folder: string;
  overlap: Overlap;
}

/** One file, and the sources that its layers are. */
export class ServedFile {
  /** What was last read, or is being read. */
  stamp: Stamp = [];
  isBusy = false;
  /** Whether it has yet to be served: a named file that cannot be then stops the start. */
  private isAwaited: boolean;
  private isClosed = false;
  private readonly kind;
  private readonly sources = new Map<Table, FileSource>();

  constructor(
    private readonly spec: FileSpec,
    private readonly context: Context,
    private readonly finding?: Finding,
  ) {
    this.kind = kindOfFile(spec.input) ?? FALLBACK_KIND;
    this.isAwaited = !finding;
  }

  /** The layers to serve now; undefined if there is nothing to do but keep the last good data. */
  async listTables(): Promise<Table[] | undefined> {
    const { spec, sources, finding } = this;
    if (spec.table !== undefined) return [spec.table];
    const withheld = finding ? await finding.overlap.withheld(spec.input, finding.folder) : [];
    if (withheld === 'all') return [];
    const whole = withheld.length === 0 ? [undefined] : [];
    try {
      const layers = await this.kind.listLayers(spec, this.context);
      if (!layers) return whole;
      await this.confirm();
      // If the file ought to have a layer, loading it gives the reason why it has none.
      if (layers.length === 0 && sources.size > 0) return [...sources.keys()];
      if (layers.length === 0) return finding ? [] : whole;
      if (layers.length === 1 && !sources.has(layers[0])) return whole;
      return layers.filter((layer) => !withheld.includes(layer));
    } catch (error) {
      if (this.isAwaited) throw error;
      if (sources.size === 0) return whole;
      this.report(error, [...sources.values()]);
      return undefined;
    }
  }

  /** Closes the sources of all other layers, and gives the layers that have no source yet. */
  keepOnly(tables: Table[]): Table[] {
    for (const table of this.sources.keys()) if (!tables.includes(table)) void this.drop(table);
    return this.isClosed ? [] : tables.filter((table) => !this.sources.has(table));
  }

  /** The name that the configuration gives a layer, if it does. */
  configuredName(table: Table): string | undefined {
    return table === this.spec.table ? this.spec.name : undefined;
  }

  /** Names for a layer, from the plainest to the most qualified. */
  offerNames(table: Table): string[] {
    const { input, name } = this.spec;
    const { stem, ending } = this.kind.identify(input) ?? { stem: fileNameOf(input), ending: '' };
    const parent = isUrl(input) ? dirname(displayName(input)) : dirname(resolve(input));
    const below = this.finding && relative(this.finding.folder, parent).replaceAll(sep, '.');
    const folder = below || basename(parent);
    const offers = name
      ? [[name]]
      : [[stem], [stem, ending], [folder, stem], [folder, stem, ending]];
    return offers.map((parts) => [...parts, table].filter(Boolean).join('.'));
  }

  add(table: Table, name: string): void {
    const source = this.kind.create(name, { ...this.spec, table }, this.context);
    this.context.catalog.add(source);
    this.sources.set(table, source);
  }

  async load(): Promise<void> {
    const loads = [...this.sources.values()].map(async (source) => {
      try {
        // With no good data to keep, what was read is better than nothing.
        await source.load(async () =>
          source.status.state === 'ready' ? this.confirm() : undefined,
        );
      } catch (error) {
        if (!this.isAwaited) return this.report(error, [source]);
        source.fail(this.forClients(error));
        throw error;
      }
    });
    await Promise.all(loads);
    this.isAwaited = false;
  }

  /** A named file is expected back. */
  reportMissing(): void {
    this.stamp = [];
    this.report(new UserError(`${this.spec.input}: no such file`), [...this.sources.values()]);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.sources.keys()].map((table) => this.drop(table)));
  }

  private async confirm(): Promise<void> {
    if (this.isAwaited || this.stamp.length === 0) return;
    const now = await stampOf(this.stamp.map(({ path }) => path));
    if (isBeingWritten(this.stamp, now)) throw new TornRead();
  }

  private async drop(table: Table): Promise<void> {
    const { catalog, log, closing } = this.context;
    const source = this.sources.get(table)!;
    this.sources.delete(table);
    catalog.remove(source);
    if (!closing.aborted) log.info({ source: source.name }, `Removed ${source.name}`);
    await source.close();
  }

  private report(error: unknown, sources: FileSource[]): void {
    const { log, closing } = this.context;
    if (error instanceof TornRead || this.isClosed || closing.aborted) return;
    for (const source of sources) {
      const outcome =
        source.status.state === 'ready' ? 'keeps its last good data' : 'is not served';
      const err = error instanceof UserError ? undefined : error;
      log.warn({ source: source.name, err }, `${source.name} ${outcome}: ${messageOf(error)}`);
      source.fail(this.forClients(error));
    }
  }

  /** A message may quote data or name fields, which `fields` and `filter` are there to keep back. */
  private forClients(error: unknown): string {
    const { input, fields, filter } = this.spec;
    if (!(error instanceof UserError) || fields || filter) {
      return `${fileNameOf(input)}: cannot be read; the server's log has the cause`;
    }
    const folders = [dirname(resolve(input)), dirname(displayName(input))];
    return folders.reduce((text, folder) => text.replaceAll(folder + sep, ''), error.message);
  }
}
