import type { SourceSpec } from '../../config/source-schema.js';
import type { Context } from '../../context.js';
import type { Postgis } from './connection.js';
import { Entry, type Found } from './entry.js';
import { martinNames } from './martin-names.js';
import type { Offer } from './offers.js';

/** The sources of a database that the configuration does not name. */
export class Discovered {
  /** Each offer's entry, and perhaps a second, unlisted one under the name that Martin gives it. */
  private readonly byKey = new Map<string, Entry[]>();

  constructor(
    private readonly defaults: SourceSpec,
    private readonly postgis: Postgis,
    private readonly context: Context,
  ) {}

  entries(): Entry[] {
    return [...this.byKey.values()].flat();
  }

  /** Brings the catalog into line with the offers, and gives what each entry is to serve. */
  match(offers: Offer[]): Map<Entry, Found> {
    const { byKey } = this;
    const { catalog, follow } = this.context;
    const keys = new Set(offers.map(({ key }) => key));
    for (const [key, entries] of byKey) {
      if (keys.has(key)) continue;
      byKey.delete(key);
      for (const { source } of entries) {
        catalog.remove(source);
        void source.close();
      }
    }
    const fresh = offers.filter(({ key }) => !byKey.has(key));
    catalog.chooseNames(fresh.map(({ names }) => names)).forEach((name, i) => {
      byKey.set(fresh[i].key, [this.add(name, fresh[i], { isListed: true })]);
    });
    if (follow && fresh.length > 0) this.addAliases(fresh, martinNames(offers));
    return new Map(offers.flatMap(({ key, found }) => byKey.get(key)!.map((it) => [it, found])));
  }

  /** An alias is a source of its own, as the layer in its tiles has its name. */
  private addAliases(fresh: Offer[], aliases: Map<Offer, string>): void {
    for (const offer of fresh) {
      const alias = aliases.get(offer)!;
      if (!this.context.catalog.isFree(alias)) continue;
      this.byKey.get(offer.key)!.push(this.add(alias, offer, { isListed: false }));
    }
  }

  private add(name: string, { settings }: Offer, { isListed }: { isListed: boolean }): Entry {
    const { context } = this;
    // Whatever is wrong with a table is said once.
    const log = isListed ? context.log : context.log.child({}, { level: 'silent' });
    const spec = { ...this.defaults, ...settings };
    const entry = new Entry(name, spec, this.postgis, { ...context, log });
    context.catalog.add(entry.source, { isListed });
    return entry;
  }
}
