const RESERVED = new Set([
  '_',
  'catalog',
  'health',
  'font',
  'sprite',
  'style',
  'collections',
  'conformance',
]);

/** Why no source may have this name, if none may. */
export function faultOfName(name: string): string | undefined {
  if (RESERVED.has(name)) return `the name "${name}" is reserved; choose another`;
  if (/^\.{0,2}$|[/,\p{Cc}]/u.test(name)) {
    return 'a name cannot be empty or only dots, or hold a slash, a comma or a control character';
  }
  return undefined;
}

/**
 * Names things that were found together. Each offers its names from the plainest to the most
 * qualified, and gets the first that is free and that no other offers at the same rank: so the
 * order in which they were found does not decide which of two gets the plain name.
 */
export function chooseNames(
  offers: readonly (readonly string[])[],
  isTaken: (name: string) => boolean,
): string[] {
  const chosen = new Map<number, string>();
  const used = new Set<string>();
  const isFree = (name: string): boolean => !used.has(name) && !isTaken(name) && !faultOfName(name);
  const choose = (index: number, name: string): void => {
    chosen.set(index, name);
    used.add(name);
  };
  const cleaned = offers.map((names) => names.map((name) => name.replace(/[/,\p{Cc}]/gu, '_')));

  for (let rank = 0; cleaned.some((names) => rank < names.length); rank++) {
    const askers = new Map<string, number[]>();
    cleaned.forEach((names, index) => {
      if (chosen.has(index) || rank >= names.length) return;
      if (!askers.get(names[rank])?.push(index)) askers.set(names[rank], [index]);
    });
    for (const [name, indexes] of askers) {
      if (indexes.length === 1 && isFree(name)) choose(indexes[0], name);
    }
  }
  return cleaned.map((names, index) => {
    for (let number = 1; !chosen.has(index); number++) {
      const name = `${names[names.length - 1]}.${number}`;
      if (isFree(name)) choose(index, name);
    }
    return chosen.get(index)!;
  });
}
