import type { SourceSpec } from '../../config/source-schema.js';
import type { Contents, FoundFunction, FoundRelation } from './discover.js';
import { candidates } from './lookup.js';

/** Something to publish that the configuration does not name. */
export interface Offer {
  /** The same from scan to scan. */
  key: string;
  /** From the plainest to the most qualified. */
  names: string[];
  settings: Pick<SourceSpec, 'geometry' | 'function'>;
  found: FoundRelation | FoundFunction;
}

/** Leaves out what `withheld` serve, parents and children too, lest it be published without limits. */
export function offersOf(
  { relations, functions }: Contents,
  withheld: readonly SourceSpec[],
  schemas: readonly string[] | undefined,
): Offer[] {
  const isListed = ({ schema }: { schema: string }): boolean => schemas?.includes(schema) ?? true;
  const servedTables = withheld
    .filter((spec) => spec.sql === undefined && spec.function === undefined)
    .flatMap((spec) => candidates(spec.table ?? spec.name!, relations));
  const served = new Set(servedTables.map(({ oid }) => oid));
  const wholes = new Set(servedTables.flatMap(({ ancestors }) => ancestors));
  const servedFunctions = withheld.flatMap((it) => candidates(it.function ?? '', functions));

  const tableOffers = relations
    .filter((it) => isListed(it) && !it.isInExtension && !wholes.has(it.oid))
    .filter(({ oid, ancestors }) => ![oid, ...ancestors].some((it) => served.has(it)))
    .flatMap((found) =>
      found.geometries.map(({ name: column }): Offer => {
        const { schema, name, geometries } = found;
        const own = geometries.length > 1 ? [name, `${name}.${column}`] : [name];
        return {
          key: JSON.stringify([schema, name, column]),
          names: [...own, `${schema}.${own.at(-1)}`],
          settings: { geometry: column },
          found,
        };
      }),
    );
  const functionOffers = functions
    .filter((found) => isListed(found) && !servedFunctions.includes(found))
    .map((found): Offer => {
      const { schema, name } = found;
      return {
        key: JSON.stringify([schema, name]),
        names: [name, `${schema}.${name}`, `${schema}.${name}.function`],
        settings: { function: name },
        found,
      };
    });
  return [...tableOffers, ...functionOffers];
}
