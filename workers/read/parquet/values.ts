import type { ParquetParsers, SchemaElement } from 'hyparquet';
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
 * What a top-level column's values still need once the library has read them. It takes a decimal's
 * type out of the schema, since the library would round the digits.
 */
export function takeConverter(element: SchemaElement): Converter | undefined {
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
  return type === 'FLOAT' ? (value) => widenFloat(value as number) : undefined;
}

function decimal(value: number | bigint | Uint8Array, scale: number): number | string {
  const units =
    value instanceof Uint8Array
      ? BigInt.asIntN(8 * value.length, BigInt(`0x0${Buffer.from(value).toString('hex')}`))
      : value;
  return exactNumber(scale === 0 ? String(units) : `${units}e${-scale}`);
}
