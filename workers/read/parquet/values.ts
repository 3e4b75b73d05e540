import type { ParquetParsers, SchemaElement, SchemaTree } from 'hyparquet';
import { isListLike, isMapLike } from 'hyparquet/src/schema.js';
import { exactNumber, widenFloat } from '../columns.js';
import { parseJsonColumn } from '../json/parse.js';
import { decodeUtf8 } from '../text.js';

const DAY_MS = 86_400_000;

/** The library would turn dates into instants, drop microseconds, and decode WKB without curves. */
export const PARSERS: Partial<ParquetParsers> = {
  timestampFromMilliseconds: (count) => isoTime(count, 3),
  timestampFromMicroseconds: (count) => isoTime(count, 6),
  timestampFromNanoseconds: (count) => isoTime(count, 9),
  dateFromDays: (days) => new Date(days * DAY_MS).toJSON()?.split('T')[0],
  stringFromBytes: (bytes) => bytes && decodeUtf8(bytes),
  jsonFromBytes: (bytes) => bytes && parseJsonColumn(decodeUtf8(bytes)),
  geometryFromBytes: (bytes) => bytes,
  geographyFromBytes: (bytes) => bytes,
};

/** `count` is in units of 10^-digits seconds since 1970. Null if no calendar reaches that far. */
function isoTime(count: bigint, digits: number): string | null {
  const perSecond = 10n ** BigInt(digits);
  const rest = ((count % perSecond) + perSecond) % perSecond;
  const time = new Date(Number((count - rest) / perSecond) * 1000).toJSON() as string | null;
  const fraction = String(rest)
    .padStart(digits, '0')
    .replace(/(?<=...)(000)+$/, '');
  return time && `${time.slice(0, -'000Z'.length)}${fraction}Z`;
}

export type Converter = (value: unknown) => unknown;

/**
 * What a column's values, at any depth, still need once the library has read them. It takes a
 * decimal's type out of the schema, since the library would round the digits.
 */
export function takeConverter(tree: SchemaTree): Converter {
  const { element, children } = tree;
  if (element.logical_type?.type === 'VARIANT') return (value) => value;
  if (children.length === 0) return throughLists(takeLeafConverter(element));
  const [entry] = children;
  if (isListLike(tree))
    return takeConverter(entry.children.length === 1 ? entry.children[0] : entry);
  const ofMap = isMapLike(tree) ? takeConverter(entry.children[1]) : undefined;
  const members = new Map(
    ofMap ? [] : children.map((one) => [one.element.name, takeConverter(one)]),
  );
  return throughLists((value) =>
    Object.fromEntries(
      Object.entries(value as object).map(([name, member]) => [
        name,
        (ofMap ?? members.get(name))?.(member),
      ]),
    ),
  );
}

function throughLists(convert: Converter): Converter {
  const visit: Converter = (value) =>
    value == null ? null : Array.isArray(value) ? value.map(visit) : convert(value);
  return visit;
}

function takeLeafConverter(element: SchemaElement): Converter {
  const { logical_type: logical, converted_type: converted, type } = element;
  if (converted === 'DECIMAL' || logical?.type === 'DECIMAL') {
    const scale = logical?.type === 'DECIMAL' ? logical.scale : (element.scale ?? 0);
    element.converted_type = element.logical_type = undefined;
    return (value) => decimal(value as number | bigint | Uint8Array, scale);
  }
  if (logical?.type === 'TIMESTAMP' && !logical.isAdjustedToUTC) {
    return (value) => (value as string).slice(0, -1);
  }
  if (logical?.type === 'TIME') {
    const digits = { MILLIS: 3, MICROS: 6, NANOS: 9 }[logical.unit];
    return (value) =>
      isoTime(BigInt(value as number), digits)
        ?.slice(11, -1)
        .replace(/\.000$/, '');
  }
  if (type === 'FLOAT') return (value) => widenFloat(value as number);
  return (value) => (value instanceof Uint8Array ? undefined : value);
}

function decimal(value: number | bigint | Uint8Array, scale: number): number | string {
  const units =
    value instanceof Uint8Array
      ? BigInt.asIntN(8 * value.length, BigInt(`0x0${Buffer.from(value).toString('hex')}`))
      : BigInt(value);
  const one = 10n ** BigInt(scale);
  return exactNumber(units % one === 0n ? String(units / one) : `${units}e${-scale}`);
}
