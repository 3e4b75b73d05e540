import { realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Logger } from 'pino';
import type { FileSpec } from './kinds.js';

type NamedFile = Pick<FileSpec, 'input' | 'name' | 'table'>;

/** The layers of a file that a folder must leave alone. */
export type Withheld = readonly string[] | 'all';

/** Where a file is, and where it leads if it is a link. */
async function placesOf(path: string): Promise<string[]> {
  const resolve = (link: string): Promise<string> => realpath(link).catch(() => link);
  const [folder, target] = await Promise.all([resolve(dirname(path)), resolve(path)]);
  return [join(folder, basename(path)), target];
}

/**
 * Sees that a file which several inputs lead to is served once. Above all, a folder must not
 * publish in full what a configured source limits with `fields` or `filter`.
 */
export class Overlap {
  private readonly named: Promise<{ spec: NamedFile; places: string[] }[]>;
  /** For each file, the folder that found it first. */
  private readonly finders = new Map<string, string>();
  private readonly explained = new Set<string>();

  constructor(
    namedFiles: NamedFile[],
    private readonly log: Logger,
  ) {
    this.named = Promise.all(
      namedFiles.map(async (spec) => ({ spec, places: await placesOf(spec.input) })),
    );
  }

  async withheld(path: string, folder: string): Promise<Withheld> {
    const places = await placesOf(path);
    const [place] = places;
    if (!this.finders.has(place)) this.finders.set(place, folder);
    if (this.finders.get(place) !== folder) return 'all';

    const specs = (await this.named)
      .filter((file) => file.places.some((other) => places.includes(other)))
      .map(({ spec }) => spec);
    const tables = specs.map(({ table }) => table);
    if (tables.every((table) => table !== undefined)) return tables;
    if (specs.every(({ name }) => name) && !this.explained.has(place)) {
      this.explained.add(place);
      this.log.info(
        `${path} is served as configured for "${specs[0].name}"; name it under inputs to serve it plain as well`,
      );
    }
    return 'all';
  }
}
