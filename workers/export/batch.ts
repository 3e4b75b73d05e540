import { constants, crc32, gzipSync } from 'node:zlib';
import type { Square, TileBatch } from '../common/export.js';
import { hashOf } from '../pack.js';

/** Archives are written once and sent often, so this is above the server's level. Higher gains little. */
const GZIP_LEVEL = 4;
/** Deflating fewer bytes than this saves next to nothing, and setting it up costs more than the cut. */
const MIN_DEFLATED_BYTES = 256;
/** RFC 1952: the magic number, the method, no flags, no time, and an unknown system. */
const GZIP_HEADER = Uint8Array.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255);
/** RFC 1951, 3.2.4: the last block, not compressed. */
const STORED_BLOCK = 1;
const STORED_HEADER_BYTES = 5;
const GZIP_TRAILER_BYTES = 8;

/** Collects tiles, and compresses each distinct one once. */
export class BatchBuilder {
  byteLength = 0;
  thinned = 0;
  largestLayer = 0;
  private tiles = 0;
  private readonly runs: number[] = [];
  private readonly contents = new Map<string, number>();
  private readonly ends: number[] = [];
  private bytes = Buffer.allocUnsafeSlow(2 ** 16);

  constructor(private readonly zoom: number) {}

  /** Keeps a tile, and gives its number. `isStored` says that it is in its final form. */
  keep(tile: Uint8Array, isStored = false): number {
    const hash = hashOf(tile);
    let content = this.contents.get(hash);
    if (content !== undefined) return content;
    if (isStored) this.append(tile);
    else if (tile.length < MIN_DEFLATED_BYTES) this.appendAsGzip(tile);
    else this.append(gzip(tile));
    this.contents.set(hash, (content = this.ends.push(this.byteLength) - 1));
    return content;
  }

  /** Gives every tile in a square the same content. */
  fill({ z, x, y, index }: Square, content: number): void {
    const side = 1 << (this.zoom - z);
    this.runs.push(index * side * side, x * side, y * side, side, content);
    this.tiles += side * side;
  }

  finish(): TileBatch {
    const { zoom, ends, tiles, thinned, largestLayer } = this;
    const bytes = new Uint8Array(this.bytes.subarray(0, this.byteLength));
    const runs = Float64Array.from(this.runs);
    return {
      zoom,
      runs,
      bytes,
      hashes: [...this.contents.keys()],
      ends,
      tiles,
      thinned,
      largestLayer,
    };
  }

  private append(piece: Uint8Array): void {
    const at = this.reserve(piece.length);
    this.bytes.set(piece, at);
  }

  private appendAsGzip(tile: Uint8Array): void {
    this.append(GZIP_HEADER);
    let at = this.reserve(STORED_HEADER_BYTES + tile.length + GZIP_TRAILER_BYTES);
    const { bytes } = this;
    at = bytes.writeUInt8(STORED_BLOCK, at);
    at = bytes.writeUInt16LE(tile.length, at);
    at = bytes.writeUInt16LE(~tile.length & 0xffff, at);
    bytes.set(tile, at);
    at = bytes.writeUInt32LE(crc32(tile), at + tile.length);
    bytes.writeUInt32LE(tile.length, at);
  }

  private reserve(length: number): number {
    const at = this.byteLength;
    this.byteLength += length;
    if (this.byteLength > this.bytes.length) {
      const larger = Buffer.allocUnsafeSlow(this.byteLength * 2);
      this.bytes.copy(larger, 0, 0, at);
      this.bytes = larger;
    }
    return at;
  }
}

/** Most of the time of a small tile goes into clearing zlib's tables, so they are sized to fit. */
function gzip(tile: Uint8Array): Uint8Array {
  const bits = 32 - Math.clz32(tile.length + 262);
  return gzipSync(tile, {
    level: GZIP_LEVEL,
    windowBits: Math.min(bits, constants.Z_MAX_WINDOWBITS),
    memLevel: Math.min(bits - 6, constants.Z_DEFAULT_MEMLEVEL),
    chunkSize: tile.length + 64,
  });
}
