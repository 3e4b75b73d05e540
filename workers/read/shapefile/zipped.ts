import { posix } from 'node:path';
import { pipeline } from 'node:stream';
import { crc32, createInflateRaw } from 'node:zlib';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import { UserError } from '../../common/errors.js';
import { SHAPEFILE_PARTS } from '../../common/formats.js';
import { asDamage, damaged } from '../bytes.js';
import { CHUNK_BYTES, type DataFile } from '../file.js';
import { checkUnpackedSize } from '../limits.js';
import type { LayerReader, ReadOptions } from '../reader.js';
import { findPart, openShapefile, type Parts } from './layer.js';

const NAME = 'the zip file';
const STORED = 0;
const DEFLATED = 8;

interface Archive {
  zip: ZipFile;
  entries: Map<string, Entry>;
  /** The path of each Shapefile, without its ending, by the name of its layer. */
  stems: Map<string, string>;
}

export async function listLayers(file: DataFile): Promise<string[]> {
  const { zip, stems } = await openArchive(file);
  zip.close();
  return [...stems.keys()];
}

export async function openLayer(file: DataFile, options: ReadOptions): Promise<LayerReader> {
  const { zip, entries, stems } = await openArchive(file);
  try {
    const parts: Parts = {};
    for (const ending of ['shp', ...SHAPEFILE_PARTS] as const) {
      const name = findPart([...entries.keys()], stems.get(options.table ?? '') ?? '', ending);
      const entry = entries.get(name ?? '');
      if (!entry) continue;
      if (entry.isEncrypted()) throw new UserError('it needs a password; unpack it first');
      checkUnpackedSize(entry.uncompressedSize, entry.compressedSize);
      parts[ending] = () => unpack(zip, entry, ending === 'shp' ? file : undefined);
    }
    const layer = await openShapefile(parts, options);
    const closeParts = layer.close?.bind(layer);
    layer.close = async () => {
      await closeParts?.();
      zip.close();
    };
    return layer;
  } catch (error) {
    zip.close();
    throw error;
  }
}

async function openArchive(file: DataFile): Promise<Archive> {
  let zip: ZipFile | undefined;
  const entries = new Map<string, Entry>();
  try {
    zip = await yauzl.openPromise(file.path, { autoClose: false });
    for await (const entry of zip.eachEntry()) entries.set(entry.fileName, entry);
  } catch (error) {
    zip?.close();
    throw asDamage(error, NAME);
  }
  // macOS adds a hidden twin for each file.
  const paths = [...entries.keys()].filter((path) => /(^|\/)[^./][^/]*\.shp$/i.test(path)).sort();
  const long = paths.map((path) => path.slice(0, -'.shp'.length));
  const short = long.map((stem) => posix.basename(stem));
  const names =
    new Set(short).size === short.length ? short : long.map((stem) => stem.replaceAll('/', '.'));
  return { zip, entries, stems: new Map(names.map((name, index) => [name, long[index]])) };
}

/** The library would inflate in chunks so small that their trips to the thread pool double the time. */
async function openEntry(zip: ZipFile, entry: Entry): Promise<AsyncIterable<Buffer>> {
  const method = entry.compressionMethod;
  if (method !== STORED && method !== DEFLATED) {
    throw new UserError('it uses a compression other than Deflate; unpack it first');
  }
  const packed = await zip.openReadStreamPromise(entry, { decodeFileData: false });
  if (method === STORED) return packed;
  return pipeline(packed, createInflateRaw({ chunkSize: CHUNK_BYTES }), () => {});
}

async function* unpack(zip: ZipFile, entry: Entry, progress?: DataFile): AsyncGenerator<Buffer> {
  let checksum = 0;
  let length = 0;
  try {
    for await (const chunk of await openEntry(zip, entry)) {
      checksum = crc32(chunk, checksum);
      length += chunk.length;
      if (length > entry.uncompressedSize) throw damaged(NAME);
      // Before the last chunk goes out, since a parser that has what it needs asks for no more.
      if (length === entry.uncompressedSize && checksum !== entry.crc32) throw damaged(NAME);
      if (progress) progress.fractionRead = length / entry.uncompressedSize;
      yield chunk;
    }
  } catch (error) {
    throw asDamage(error, NAME);
  }
}
