/** Tables, views, queries and functions of PostGIS databases. */
import { resolveTarget, type Target } from '../../../workers/common/postgres/connect.js';
import type { SourceSpec } from '../../config/source-schema.js';
import type { Context } from '../../context.js';
import type { Provider } from '../kinds.js';
import { ServedDatabase } from './served-database.js';

export async function open(specs: SourceSpec[], context: Context): Promise<Provider> {
  const targets = new Map<string | undefined, Target>();
  for (const { input } of specs) targets.set(input, await resolveTarget(input!));

  const databases = Array.from(targets, ([url, target]) => {
    // One server may go by several addresses, so a source with limits withholds its table widely.
    const withheld = specs.filter(({ name, input, fields, filter }) => {
      const { label, client } = targets.get(input)!;
      const isAlike = (fields ?? filter) && client.database === target.client.database;
      return name !== undefined && (label === target.label || isAlike);
    });
    const own = specs.filter(({ input }) => input === url);
    return new ServedDatabase(own, target, withheld, context);
  });

  const loads: Promise<unknown>[] = [];
  // In turn, so that a name in two databases goes to the same one on every replica.
  for (const database of databases) {
    const { loaded } = await database.start();
    // It may reject before the last database has answered and the engine has taken it over.
    loaded.catch(() => {});
    loads.push(loaded);
  }
  return {
    loaded: Promise.all(loads).then(() => {}),
    close: async () => void (await Promise.all(databases.map((database) => database.close()))),
  };
}
