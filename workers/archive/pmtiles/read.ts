import {
  bytesToHeader,
  Compression,
  type Entry,
  type Header,
  PMTiles,
  readVarint,
  ResolvedValueCache,
  type Source,
  tileIdToZxy,
  TileType,
  zxyToTileId,
} from 'pmtiles';
import type { ArchiveInfo } from '../../common/archive.js';
import { UserError } from '../../common/errors.js';
import { isUrl } from '../../common/formats.js';
import type { TileAddress } from '../../common/mercator.js';
import { bisect } from '../../common/numbers.js';
import type { Encoding } from '../../common/tile.js';
import { hashOf, MAX_TILE_BYTES, sniffEncoding, unpack } from '../../pack.js';
import { type Archive, damaged, type StoredTile } from '../archive.js';
import { archiveInfoOf, parseObject } from '../metadata.js';
import { FileRanges, HttpRanges, type Ranges } from '../ranges.js';
import {
  CONTENT_TYPES,
  firstTileId,
  HEADER_BYTES,
  MAGIC,
  OPENING_BYTES,
  SPEC_VERSION,
} from './format.js';

const DIRECTORIES_KEPT = 64;
const MAX_DIRECTORY_DEPTH = 3;
const LEAST_ENTRY_BYTES = 4;

export async function openPmtiles(input: string): Promise<Archive> {
  const ranges = isUrl(input) ? new HttpRanges(input) : new FileRanges(input);
  try {
    const archive = new PmtilesArchive(ranges, await ranges.read(0, OPENING_BYTES));
    await archive.describe();
    return archive;
  } catch (error) {
    ranges.close();
    throw error;
  }
}

class PmtilesArchive implements Archive {
  info!: ArchiveInfo;
  readonly version: string;
  readonly bytes: number;
  private readonly header: Header;
  private readonly library: PMTiles;

  constructor(
    private readonly ranges: Ranges,
    private readonly opening: Uint8Array<ArrayBuffer>,
  ) {
    this.header = readHeader(opening, ranges.size);
    this.bytes = ranges.size;
    this.version = hashOf(Buffer.concat([opening, Buffer.from(ranges.stamp)]));
    const source: Source = {
      getKey: () => '',
      getBytes: async (offset, length) => ({ data: (await this.readBytes(offset, length)).buffer }),
    };
    // The library's default cache would keep a failure for good. Tiles stay as they are stored.
    const cache = new ResolvedValueCache(DIRECTORIES_KEPT, undefined, unpackDirectory);
    this.library = new PMTiles(source, cache, (stored) => Promise.resolve(stored));
  }

  async describe(): Promise<void> {
    const { header } = this;
    await this.library.getHeader();
    const stored = await this.readBytes(header.jsonMetadataOffset, header.jsonMetadataLength);
    const text = Buffer.from(unpackAs(stored, header.internalCompression)).toString();
    const bounds = [header.minLon, header.minLat, header.maxLon, header.maxLat];
    const center = [header.centerLon, header.centerLat, header.centerZoom];
    this.info = await archiveInfoOf(
      { ...parseObject(text), bounds, center: center.some(Boolean) ? center : undefined },
      {
        minzoom: header.minZoom,
        maxzoom: header.maxZoom,
        contentType: CONTENT_TYPES.get(header.tileType),
        sample: () => this.sample(),
      },
    );
  }

  async read({ z, x, y }: TileAddress): Promise<StoredTile | undefined> {
    const found = await this.library.getZxy(z, x, y);
    const body = found && new Uint8Array(found.data);
    return body && { body, encoding: encodingOf(body, this.header.tileCompression) };
  }

  async hasTilesIn({ z, x, y }: TileAddress, zoom: number): Promise<boolean> {
    const count = 4 ** (zoom - z);
    const start = firstTileId(zoom) + (zxyToTileId(z, x, y) - firstTileId(z)) * count;
    return (await this.nextTileId(start)) < start + count;
  }

  countTiles(): number {
    return this.header.numAddressedTiles;
  }

  close(): void {
    this.ranges.close();
  }

  /** The first tile of each zoom. */
  private async sample(): Promise<StoredTile[]> {
    const tiles = [];
    for (let id = await this.nextTileId(0); id < Infinity;) {
      const [z, x, y] = tileIdToZxy(id);
      tiles.push(await this.read({ z, x, y }));
      id = await this.nextTileId(firstTileId(z + 1));
    }
    return tiles.filter((tile) => tile !== undefined);
  }

  /** The lowest id of a tile from `start` on, or Infinity. */
  private async nextTileId(start: number, leaf?: Entry, depth = 0): Promise<number> {
    if (depth > MAX_DIRECTORY_DEPTH) throw damaged('its directories are nested too deeply');
    const { header, library } = this;
    const [offset, length] = leaf
      ? [header.leafDirectoryOffset + leaf.offset, leaf.length]
      : [header.rootDirectoryOffset, header.rootDirectoryLength];
    const entries = await library.cache.getDirectory(library.source, offset, length, header);
    const begun = bisect(0, entries.length, (i) => entries[i].tileId <= start);
    for (let i = Math.max(begun - 1, 0); i < entries.length; i++) {
      const entry = entries[i];
      if (entry.runLength === 0) {
        const id = await this.nextTileId(start, entry, depth + 1);
        if (id < Infinity) return id;
      } else if (entry.tileId + entry.runLength > start) return Math.max(entry.tileId, start);
    }
    return Infinity;
  }

  private async readBytes(offset: number, length: number): Promise<Uint8Array<ArrayBuffer>> {
    if (offset === 0 && length === OPENING_BYTES) return this.opening;
    if (!(offset >= 0 && offset + length <= this.bytes && length <= MAX_TILE_BYTES)) {
      throw damaged('a directory points outside the file');
    }
    const bytes = await this.ranges.read(offset, length);
    if (bytes.length !== length) throw damaged('it is cut off');
    return bytes;
  }
}

function readHeader(opening: Uint8Array<ArrayBuffer>, size: number): Header {
  const start = Buffer.from(opening.subarray(0, MAGIC.length)).toString('latin1');
  if (!start.startsWith('PM')) throw new UserError('this is not a PMTiles archive');
  if (opening.length < HEADER_BYTES) throw damaged('it is cut off');
  if (start !== MAGIC || opening[MAGIC.length] !== SPEC_VERSION) {
    throw new UserError(
      'only version 3 of PMTiles can be read; `pmtiles convert` upgrades older ones',
    );
  }
  const header = bytesToHeader(opening.buffer);
  const ends = [
    header.jsonMetadataOffset + header.jsonMetadataLength,
    header.leafDirectoryOffset + (header.leafDirectoryLength ?? 0),
    header.tileDataOffset + (header.tileDataLength ?? 0),
  ];
  if (Math.max(...ends) > size) throw damaged('it is cut off');
  if (Math.max(header.tileCompression, header.internalCompression) > Number(Compression.Brotli)) {
    throw new UserError('it is compressed with neither gzip nor brotli, and cannot be read');
  }
  if (header.tileType !== TileType.Unknown && !CONTENT_TYPES.has(header.tileType)) {
    throw new UserError('its tiles are neither MVT nor PNG, JPEG, WebP or AVIF images');
  }
  return header;
}

/** Converters call every vector tile gzipped, or none, without looking. */
function encodingOf(bytes: Uint8Array, compression: Compression): Encoding {
  return compression === Compression.Brotli ? 'br' : sniffEncoding(bytes);
}

function unpackAs(bytes: Uint8Array, compression: Compression): Uint8Array {
  return compression === Compression.None ? bytes : unpack(bytes, encodingOf(bytes, compression));
}

function unpackDirectory(stored: ArrayBuffer, compression: Compression): Promise<ArrayBuffer> {
  const bytes = new Uint8Array(unpackAs(new Uint8Array(stored), compression));
  // The library would make as many entries as a damaged count says.
  if (!(readVarint({ buf: bytes, pos: 0 }) * LEAST_ENTRY_BYTES < bytes.length)) {
    throw damaged('a directory is cut off');
  }
  return Promise.resolve(bytes.buffer);
}
