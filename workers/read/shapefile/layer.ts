import type { Geometry } from 'geojson';
import { UserError } from '../../common/errors.js';
import type { SHAPEFILE_PARTS } from '../../common/formats.js';
import { ByteWindow } from '../bytes.js';
import type { Batch, LayerReader, RawFeature, ReadOptions } from '../reader.js';
import { Dbf } from './dbf.js';
import { readOffsets, readShapes } from './shp.js';

type Ending = 'shp' | (typeof SHAPEFILE_PARTS)[number];

/** The files of one Shapefile, wherever they lie. */
export type Parts = Partial<Record<Ending, () => AsyncGenerator<Buffer>>>;

const MAX_NOTE_BYTES = 64 * 1024;
const MAX_RECORDS_BYTES = 1024 * 1024;

/** Code pages that go by another name. */
const CODE_PAGES = new Map([
  ['65001', 'utf-8'],
  ['866', 'ibm866'],
  ['932', 'shift_jis'],
  ['sjis', 'shift_jis'],
  ['936', 'gbk'],
  ['949', 'euc-kr'],
  ['950', 'big5'],
  ['28591', 'iso-8859-1'],
]);

/** The file of that stem and ending, in whatever case it has. */
export function findPart(names: string[], stem: string, ending: Ending): string | undefined {
  const alike = names.filter((name) => name.toLowerCase() === `${stem}.${ending}`.toLowerCase());
  return alike.find((name) => name.startsWith(stem)) ?? alike.at(0);
}

export async function openShapefile(parts: Parts, options: ReadOptions): Promise<LayerReader> {
  const windows: ByteWindow[] = [];
  const open = (ending: Ending): ByteWindow | undefined => {
    const window = parts[ending] && new ByteWindow(parts[ending](), `the .${ending} file`);
    if (window) windows.push(window);
    return window;
  };
  const stated = encodingOf(await readNote(open('cpg')));
  const layer: LayerReader = {
    crs: await readNote(open('prj')),
    notes: parts.dbf ? [] : ['there is no .dbf file beside it, so the features have no properties'],
    async *batches() {
      const [shp, shx, dbf] = [open('shp'), open('shx'), open('dbf')];
      if (!shp) throw new UserError('the .shp file is missing');
      const table =
        dbf && (await Dbf.open(dbf, stated ?? options.encoding, stated && 'the .cpg file'));
      layer.fields = table?.fields.map(({ name }) => name);
      let count = 0;
      for await (const shapes of readShapes(shp, shx && (await readOffsets(shx)))) {
        if (table && count + shapes.length > table.recordCount) throw mismatch();
        const step = Math.ceil(MAX_RECORDS_BYTES / (table?.recordBytes ?? 1));
        for (let at = 0; at < shapes.length; at += step) {
          yield await joinRecords(shapes.slice(at, at + step), table, count + at);
        }
        count += shapes.length;
      }
      if (table && count < table.recordCount) throw mismatch();
    },
    close: async () => void (await Promise.all(windows.map((window) => window.close()))),
  };
  return layer;
}

async function joinRecords(
  shapes: (Geometry | null)[],
  table: Dbf | undefined,
  first: number,
): Promise<Batch> {
  const records = await table?.read(shapes.length);
  const features: RawFeature[] = [];
  const numbers: number[] = [];
  shapes.forEach((geometry, index) => {
    if (records && !records[index]) return;
    features.push({ geometry, properties: records?.[index] });
    numbers.push(first + index + 1);
  });
  return { features, placeOf: (index) => `record ${numbers[index]}` };
}

function mismatch(): UserError {
  return new UserError(
    'the .shp and .dbf files differ in their number of records; copy all files of the Shapefile again',
  );
}

/** The text of a .prj or .cpg file. All that counts in them is ASCII. */
async function readNote(window: ByteWindow | undefined): Promise<string | undefined> {
  await window?.fill(MAX_NOTE_BYTES);
  await window?.close();
  return window?.bytes.toString().trim() || undefined;
}

/** A .cpg file holds a name or a number: "UTF-8", "1252", "ANSI 1251", "88591". */
function encodingOf(note: string | undefined): string | undefined {
  const name = note?.toLowerCase().replace(/^(ansi|oem|cp|windows)[ -]?(?=\d)/, '');
  if (name === undefined || /^(system|ansi|oem)$/.test(name)) return undefined;
  const spelt = name.replace(/^(?:iso)?[ _-]?8859[ _-]?/, 'iso-8859-').replace(/^utf[ _]/, 'utf-');
  return CODE_PAGES.get(name) ?? spelt.replace(/^(125\d|874)$/, 'windows-$1');
}
