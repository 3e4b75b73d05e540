/** Finds what a source's settings name among what the database has. */
import { UserError } from '../../../workers/common/errors.js';
import { quoteName } from '../../postgres/sql.js';
import type { GeometryColumn, Relation } from './relation.js';

interface Named {
  schema: string;
  name: string;
}

/** All that `given` may mean: spelt exactly if any is, and else in any case, as SQL would take it. */
export function candidates<Found extends Named>(given: string, all: readonly Found[]): Found[] {
  const spellings = ({ schema, name }: Named): string[] =>
    [name, quoteName(name)].flatMap((last) =>
      ['', `${schema}.`, `${quoteName(schema)}.`].map((first) => first + last),
    );
  const exact = all.filter((found) => spellings(found).includes(given));
  if (exact.length > 0) return exact;
  const folded = given.toLowerCase();
  return all.filter((found) => spellings(found).some((it) => it.toLowerCase() === folded));
}

/** `what` describes the kind of thing, for the message. */
export function lookUp<Found extends Named>(
  given: string,
  all: readonly Found[],
  searchPath: readonly string[],
  what: string,
): Found {
  const found = candidates(given, all);
  if (found.length === 0) throw new UserError(`"${given}" is not ${what}`);
  const schema = searchPath.find((it) => found.some((one) => one.schema === it));
  const best = schema === undefined ? found : found.filter((one) => one.schema === schema);
  if (best.length === 1) return best[0];
  const names = best.map((one) => `${one.schema}.${one.name}`).join(' and ');
  throw new UserError(`"${given}" could be ${names}; name one of them`);
}

export function chooseGeometry({ geometries }: Relation, given?: string): GeometryColumn {
  const chosen = geometries.filter(({ name }) => name === (given ?? name));
  if (chosen.length === 1) return chosen[0];
  if (geometries.length === 0) throw new UserError('the query gives no geometry column');
  const names = geometries.map(({ name }) => name).join(', ');
  throw new UserError(`set geometry to one of its geometry columns: ${names}`);
}
