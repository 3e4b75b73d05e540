/** Makes and reads archives without the product's code. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateSync, gunzipSync } from 'node:zlib';
import Database from 'libsql';
import { PMTiles } from 'pmtiles';
import vtPbf from 'vt-pbf';
import { makeFolder, type ProgramOptions, runProgram } from './server.js';

/** Runs `tilewright export`, which must succeed. */
export async function exportTo(name: string, args: string[], options?: ProgramOptions) {
  const path = join(makeFolder(), name);
  const { code, stdout, stderr } = await runProgram(['export', ...args, '--output', path], options);
  if (code !== 0) throw new Error(`the export failed: ${stderr}`);
  return { path, stdout };
}

export function openPmtiles(path: string) {
  const file = readFileSync(path);
  return new PMTiles({
    getKey: () => path,
    getBytes: async (offset, length) => ({
      data: new Uint8Array(file.subarray(offset, offset + length)).buffer,
    }),
  });
}

/** Every tile, unpacked, under its `z/x/y`. */
export function readMbtiles(path: string) {
  const database = new Database(path);
  const rows = database
    .prepare('SELECT zoom_level, tile_column, tile_row, tile_data FROM tiles')
    .raw()
    .all();
  const metadata = Object.fromEntries(
    database.prepare('SELECT name, value FROM metadata').raw().all(),
  );
  database.close();
  const tiles = new Map<string, Buffer>(
    rows.map(([z, x, row, data]) => [`${z}/${x}/${2 ** z - 1 - row}`, gunzipSync(data)]),
  );
  return { tiles, metadata };
}

/** Writes the flat schema. `tiles` are stored as given, under their `z/x/y`. */
export function writeMbtiles(path: string, metadata: object, tiles: Record<string, Uint8Array>) {
  const database = new Database(path);
  database.exec(`BEGIN; CREATE TABLE metadata (name text, value text);
    CREATE TABLE tiles (zoom_level integer, tile_column integer, tile_row integer, tile_data blob);
    CREATE UNIQUE INDEX tile_index ON tiles (zoom_level, tile_column, tile_row)`);
  for (const row of Object.entries(metadata))
    database.prepare('INSERT INTO metadata VALUES (?, ?)').run(row);
  for (const [address, data] of Object.entries(tiles)) {
    const [z, x, y] = address.split('/').map(Number);
    database
      .prepare('INSERT INTO tiles VALUES (?, ?, ?, ?)')
      .run([z, x, 2 ** z - 1 - y, Buffer.from(data)]);
  }
  database.exec('COMMIT');
  database.close();
  return path;
}

/** An uncompressed tile, in which each layer has one point with these properties. */
export function pointTile(layers: Record<string, object>) {
  const entries = Object.entries(layers).map(([name, tags], i) => [
    name,
    { features: [{ type: 1, geometry: [[1500 + 40 * i, 2048]], tags }] },
  ]);
  return Buffer.from(vtPbf.fromGeojsonVt(Object.fromEntries(entries), { version: 2 }));
}

/** A PNG of one pixel. */
export function pngOf(...rgb: number[]) {
  const word = (number: number) => Buffer.from(Uint32Array.of(number).buffer).reverse();
  const chunk = (type: string, data: Uint8Array) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return [word(data.length), body, word(crc32(body))];
  };
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    ...chunk('IHDR', Buffer.concat([word(1), word(1), Uint8Array.of(8, 2, 0, 0, 0)])),
    ...chunk('IDAT', deflateSync(Uint8Array.of(0, ...rgb))),
    ...chunk('IEND', new Uint8Array()),
  ]);
}

export function addressesTo(maxZoom: number) {
  const addresses = [];
  for (let z = 0; z <= maxZoom; z++) {
    for (let i = 0; i < 4 ** z; i++) addresses.push({ z, x: i % 2 ** z, y: i >> z });
  }
  return addresses;
}
