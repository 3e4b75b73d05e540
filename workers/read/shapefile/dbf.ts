import { damaged, type ByteWindow } from '../bytes.js';
import { distinctNames, exactNumber, setProperty, type Properties } from '../columns.js';
import { createDecoder } from '../text.js';

const HEADER_BYTES = 32;
const FIELD_BYTES = 32;
const END_OF_FIELDS = 0x0d;
const SPACE = 0x20;
const DELETED = 0x2a;

/** What the language driver in a header stands for, as far as Node can decode it. */
const LANGUAGE_DRIVERS = new Map([
  [0x03, 'windows-1252'],
  [0x13, 'shift_jis'],
  [0x26, 'ibm866'],
  [0x4d, 'gbk'],
  [0x4e, 'euc-kr'],
  [0x4f, 'big5'],
  [0x50, 'windows-874'],
  [0x57, 'windows-1252'],
  [0x58, 'windows-1252'],
  [0x59, 'windows-1252'],
  [0x65, 'ibm866'],
  [0x78, 'big5'],
  [0x79, 'euc-kr'],
  [0x7a, 'gbk'],
  [0x7b, 'shift_jis'],
  [0x7c, 'windows-874'],
  [0x7d, 'windows-1255'],
  [0x7e, 'windows-1256'],
  [0xc8, 'windows-1250'],
  [0xc9, 'windows-1251'],
  [0xca, 'windows-1254'],
  [0xcb, 'windows-1253'],
  [0xcc, 'windows-1257'],
]);

/** By type. Undefined means null. The other types are binary, or lie in a memo file. */
const CONVERTERS: Record<string, ((text: string) => unknown) | undefined> = {
  C: (text) => text,
  N: toNumber,
  F: toNumber,
  D: (text) => (/^0+$/.test(text) ? undefined : text.replace(/^(\d{4})(\d\d)(\d\d)$/, '$1-$2-$3')),
  L: (text) => (/^[TYFN]/i.test(text) ? /^[TY]/i.test(text) : undefined),
};

function toNumber(text: string): unknown {
  const value = exactNumber(text);
  if (!Number.isNaN(value)) return value;
  // Null is written as asterisks, and some programs use their locale's decimal comma.
  const withPoint = Number(text.replace(',', '.'));
  return Number.isNaN(withPoint) ? undefined : withPoint;
}

interface Field {
  name: string;
  offset: number;
  length: number;
  convert: (text: string) => unknown;
}

/** The attribute table of a Shapefile, in dBASE format. */
export class Dbf {
  private constructor(
    private readonly window: ByteWindow,
    readonly fields: Field[],
    readonly recordCount: number,
    readonly recordBytes: number,
    private readonly decode: (bytes: Uint8Array) => string,
  ) {}

  /** `encoding` has the say over the header's language driver, which is often a mere default. */
  static async open(window: ByteWindow, encoding?: string, namedBy?: string): Promise<Dbf> {
    const header = await window.take(HEADER_BYTES);
    const [headerBytes, recordBytes] = [header.readUInt16LE(8), header.readUInt16LE(10)];
    if (headerBytes < HEADER_BYTES || recordBytes === 0) throw damaged('the .dbf file');
    const list = await window.take(headerBytes - HEADER_BYTES);
    const decoder = createDecoder(encoding ?? LANGUAGE_DRIVERS.get(header[29]), namedBy);
    const fields: Field[] = [];
    let offset = 1;
    for (
      let at = 0;
      at + FIELD_BYTES <= list.length && list[at] !== END_OF_FIELDS;
      at += FIELD_BYTES
    ) {
      const padded = Buffer.concat([list.subarray(at, at + 11)], 12);
      const name = (decoder(padded.subarray(0, padded.indexOf(0))) + decoder()).trim();
      const convert = CONVERTERS[String.fromCharCode(list[at + 11])];
      const length = list[at + 16];
      if (convert) fields.push({ name, offset, length, convert });
      offset += length;
    }
    if (offset > recordBytes) throw damaged('the .dbf file');
    distinctNames(fields.map(({ name }) => name)).forEach((name, i) => (fields[i].name = name));
    return new Dbf(window, fields, header.readUInt32LE(4), recordBytes, decoder);
  }

  /** The next records; a deleted one is undefined. */
  async read(count: number): Promise<(Properties | undefined)[]> {
    const { fields, recordBytes } = this;
    const bytes = await this.window.take(count * recordBytes);
    const cells = this.decode(this.gatherCells(bytes, count)).split('\0');
    const records: (Properties | undefined)[] = [];
    for (let record = 0, cell = 0; record < count; record++) {
      if (bytes[record * recordBytes] === DELETED) {
        records.push(undefined);
        continue;
      }
      const properties: Properties = {};
      for (const { name, convert } of fields) {
        const text = cells[cell++];
        const value = text ? convert(text) : undefined;
        if (value !== undefined) setProperty(properties, name, value);
      }
      records.push(properties);
    }
    return records;
  }

  /** All cells without their padding, each ended by a zero, so that one call decodes the lot. */
  private gatherCells(bytes: Buffer, count: number): Buffer {
    const cells = Buffer.allocUnsafe(bytes.length + count * this.fields.length);
    let end = 0;
    for (let record = 0; record < bytes.length; record += this.recordBytes) {
      if (bytes[record] === DELETED) continue;
      for (const { offset, length } of this.fields) {
        let from = record + offset;
        let to = from + length;
        while (to > from && (bytes[to - 1] === SPACE || bytes[to - 1] === 0)) to--;
        while (from < to && bytes[from] === SPACE) from++;
        while (from < to && bytes[from] !== 0) cells[end++] = bytes[from++];
        cells[end++] = 0;
      }
    }
    return cells.subarray(0, end);
  }
}
