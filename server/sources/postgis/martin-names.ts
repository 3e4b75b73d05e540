import type { Offer } from './offers.js';

const RESERVED =
  '_ catalog config font health help index manifest metrics refresh reload sprite status';

/**
 * The names that Martin gives: it takes tables and then functions in the order of schema, name and
 * column, puts a dash for each character that is not plain, and numbers those whose name is taken.
 */
export function martinNames(offers: readonly Offer[]): Map<Offer, string> {
  const placeOf = ({ found, settings: { geometry } }: Offer): Buffer =>
    Buffer.from([geometry ? 0 : 1, found.schema, found.name, geometry].join('\0'));
  const taken = new Set(RESERVED.split(' '));
  const names = new Map<Offer, string>();
  for (const offer of offers.toSorted((a, b) => placeOf(a).compare(placeOf(b)))) {
    const plain = offer.found.name.replace(/[^\w.-]/gu, '-');
    let name = plain;
    for (let number = 1; taken.has(name); number++) name = `${plain}.${number}`;
    taken.add(name);
    names.set(offer, name);
  }
  return names;
}
