export type Properties = Record<string, unknown>;

/** Features in one batch of a table or a binary file. Few enough that they die young. */
export const BATCH_LENGTH = 256;
/** A batch also ends once it has taken this much of the file. */
export const BATCH_BYTES = 64 * 1024;

export function setProperty(properties: Properties, name: string, value: unknown): void {
  if (name !== '__proto__') properties[name] = value;
  else Object.defineProperty(properties, name, { value, enumerable: true, writable: true });
}

/** Names nameless and repeated columns, so that none overwrites another. */
export function distinctNames(names: string[]): string[] {
  const taken = new Set(names);
  const counts = new Map<string, number>();
  return names.map((given, index) => {
    const name = given || `column_${index + 1}`;
    let count = counts.get(name) ?? 0;
    let distinct = name;
    if (count++ > 0 || (!given && taken.has(name))) {
      for (count = Math.max(count, 2); taken.has((distinct = `${name}_${count}`));) count++;
    }
    counts.set(name, count);
    taken.add(distinct);
    return distinct;
  });
}

/** A number as JavaScript spells it. An integer that a double would round stays text. */
export function exactNumber(text: string): number | string {
  const value = Number(text);
  return Math.abs(value) > Number.MAX_SAFE_INTEGER && /^-?\d+$/.test(text) ? text : value;
}

/** The number that a single-precision value stands for: 0.1, not 0.10000000149011612. */
export function widenFloat(value: number): number {
  for (let digits = 6; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}
