/**
 * Writes PMTiles version 3 in one pass. Only the header and the root must come first, so tiles go
 * straight to their place, and what is known last follows them:
 *
 *   header, root directory, padding to 16 KiB │ tiles │ metadata │ leaf directories
 */
import { closeSync, ftruncateSync, openSync, readSync, unlinkSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { Compression } from 'pmtiles';
import type { ArchiveInfo } from '../../common/archive.js';
import { MVT_TYPE } from '../../common/tile.js';
import { FORMATS } from '../metadata.js';
import type { ArchiveWriter, Run } from '../writer.js';
import { Appender, writeAt } from './appender.js';
import { encodeDirectory, ENTRY } from './directory.js';
import {
  CONTENT_TYPES,
  firstTileId,
  HEADER_BYTES,
  MAGIC,
  OPENING_BYTES,
  SPEC_VERSION,
} from './format.js';

const MAX_RUN_LENGTH = 2 ** 32 - 1;
const MAX_ROOT_BYTES = OPENING_BYTES - HEADER_BYTES;
const MAX_ROOT_ENTRIES = 16_384;
const LEAST_LEAF_ENTRIES = 4096;
/** About as many as fit in the root. */
const MAX_LEAVES = 2500;

export class PmtilesWriter implements ArchiveWriter {
  private readonly file: Appender;
  /** Entries wait on disk, as the size of a leaf depends on how many there will be. */
  private readonly spool: Appender;
  private readonly last = new Float64Array(ENTRY.stride);
  private readonly lastBytes = new Uint8Array(this.last.buffer);
  private readonly counts = { tiles: 0, entries: 0, contents: 0 };

  constructor(path: string) {
    this.file = new Appender(openSync(path, 'r+'), OPENING_BYTES);
    this.spool = new Appender(openSync(`${path}-entries`, 'wx+'));
    unlinkSync(`${path}-entries`);
  }

  store(bytes: Uint8Array): number {
    const offset = this.file.position - OPENING_BYTES;
    this.file.append(bytes);
    this.counts.contents++;
    return offset;
  }

  place({ zoom, index, side }: Run, offset: number, length: number): void {
    const { last, counts } = this;
    const [tileId, count] = [firstTileId(zoom) + index, side * side];
    const run = last[ENTRY.runLength];
    counts.tiles += count;
    if (run > 0) {
      const continues = offset === last[ENTRY.offset] && tileId === last[ENTRY.tileId] + run;
      if (continues && run + count <= MAX_RUN_LENGTH) return void (last[ENTRY.runLength] += count);
      this.spool.append(this.lastBytes);
    }
    last[ENTRY.tileId] = tileId;
    last[ENTRY.runLength] = count;
    last[ENTRY.length] = length;
    last[ENTRY.offset] = offset;
    counts.entries++;
  }

  finish(info: ArchiveInfo): void {
    const { file, spool, counts } = this;
    spool.append(this.lastBytes);
    spool.flush();
    const metadataAt = file.position;
    file.append(gzipSync(JSON.stringify(metadataOf(info))));
    const leavesAt = file.position;
    const root = this.writeDirectories();
    file.flush();
    ftruncateSync(file.descriptor, file.position);
    const sections = [
      ...[HEADER_BYTES, root.length],
      ...[metadataAt, leavesAt - metadataAt],
      ...[leavesAt, file.position - leavesAt],
      ...[OPENING_BYTES, metadataAt - OPENING_BYTES],
    ];
    const header = encodeHeader([...sections, counts.tiles, counts.entries, counts.contents], info);
    writeAt(file.descriptor, Buffer.concat([header, root]), 0);
    closeSync(spool.descriptor);
    closeSync(file.descriptor);
  }

  /** Appends the leaves, if any are needed, and gives the root. */
  private writeDirectories(): Uint8Array {
    const { file } = this;
    const total = this.counts.entries;
    if (total <= MAX_ROOT_ENTRIES) {
      const root = encodeDirectory(this.readEntries(0, total));
      if (root.length <= MAX_ROOT_BYTES) return root;
    }
    const leavesAt = file.position;
    for (let size = Math.max(LEAST_LEAF_ENTRIES, Math.ceil(total / MAX_LEAVES)); ; size *= 2) {
      const pointers: number[] = [];
      for (let first = 0; first < total; first += size) {
        const entries = this.readEntries(first, Math.min(size, total - first));
        const leaf = encodeDirectory(entries);
        pointers.push(entries[ENTRY.tileId], 0, leaf.length, file.position - leavesAt);
        file.append(leaf);
      }
      const root = encodeDirectory(pointers);
      if (root.length <= MAX_ROOT_BYTES) return root;
      file.flush();
      file.position = leavesAt;
    }
  }

  private readEntries(first: number, count: number): Float64Array {
    const entries = new Float64Array(count * ENTRY.stride);
    readSync(this.spool.descriptor, entries, 0, entries.byteLength, first * this.last.byteLength);
    return entries;
  }
}

/** Section 5. */
function metadataOf({ metadata, attribution, layers, contentType }: ArchiveInfo): object {
  const vectorLayers = contentType === MVT_TYPE ? layers : undefined;
  return {
    ...metadata,
    format: FORMATS.get(contentType),
    attribution,
    vector_layers: vectorLayers,
  };
}

/** Section 3. `numbers` are the offset and length of each section, then the three counts. */
function encodeHeader(numbers: number[], info: ArchiveInfo): Buffer {
  const { contentType, minzoom, maxzoom, bounds, center } = info;
  const header = Buffer.alloc(HEADER_BYTES);
  let at = header.write(MAGIC, 'latin1');
  const writeBytes = (...bytes: number[]): void =>
    bytes.forEach((byte) => (at = header.writeUInt8(byte, at)));
  const writeDegrees = (degrees: number): void =>
    void (at = header.writeInt32LE(Math.round(degrees * 1e7), at));
  const isClustered = 1;
  const tileCompression = contentType === MVT_TYPE ? Compression.Gzip : Compression.None;
  const [tileType] = [...CONTENT_TYPES].find(([, type]) => type === contentType)!;

  writeBytes(SPEC_VERSION);
  for (const number of numbers) at = header.writeBigUInt64LE(BigInt(number), at);
  writeBytes(isClustered, Compression.Gzip, tileCompression, tileType, minzoom, maxzoom);
  bounds.forEach(writeDegrees);
  writeBytes(center![2]);
  center!.slice(0, 2).forEach(writeDegrees);
  return header;
}
