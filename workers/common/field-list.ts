import { UserError } from './errors.js';

const ITEM = /(?:\s*"((?:[^"]|"")*)"\s*|([^,"][^,]*))(?:,|$)/y;

/** Reads `a,b,"c, d"`, where quotes work as they do in filters. */
export function splitFields(text: string): string[] {
  const names = new Set<string>();
  for (ITEM.lastIndex = 0; ITEM.lastIndex < text.length;) {
    const match = ITEM.exec(text);
    if (!match) throw new UserError('"fields" must be names with a comma between each two');
    names.add(match[1]?.replaceAll('""', '"') ?? match[2].trim());
  }
  return [...names];
}

export function joinFields(names: readonly string[]): string {
  const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;
  return names.map((name) => (/[,"]|^\s|\s$|^$/.test(name) ? quoted(name) : name)).join(',');
}
