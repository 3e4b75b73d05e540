import { statSync } from 'node:fs';
import { join } from 'node:path';
import { tileIdToZxy, zxyToTileId } from 'pmtiles';
import { describe, expect, it } from 'vitest';
import { openArchive } from '../../../workers/archive/archive.js';
import { addToArchive, beginArchive, finishArchive } from '../../../workers/archive/writer.js';
import { MVT_TYPE } from '../../../workers/common/tile.js';
import { BatchBuilder } from '../../../workers/export/batch.js';
import { openPmtiles } from '../../support/archives.js';
import { makeFolder } from '../../support/server.js';

const INFO = {
  contentType: MVT_TYPE,
  minzoom: 12,
  maxzoom: 26,
  bounds: [-10.5, -20.25, 30, 40],
  center: [1.5, -2.5, 13],
  layers: [{ id: 'a', fields: {} }],
  metadata: { name: 'é' },
};

async function write(batches) {
  const path = join(makeFolder({ 'a.pmtiles': '' }), 'a.pmtiles');
  await beginArchive({ path, format: 'pmtiles' });
  addToArchive(batches.map((batch) => batch.finish()));
  finishArchive(INFO);
  return path;
}

const textAt = async (archive, ...address) => {
  const tile = await archive.getZxy(...address);
  return tile && Buffer.from(tile.data).toString();
};

describe('the PMTiles writer', () => {
  it('puts many entries in leaf directories, and stores equal tiles of any batch once', async () => {
    const batches = [new BatchBuilder(12), new BatchBuilder(12)];
    const first = zxyToTileId(12, 0, 0);
    const textOf = (i) => `${i % 5000}`.repeat(1 + (i % 100));
    const indexOf = (i) => i * 7 + (i % 5);
    for (let i = 0; i < 20_000; i++) {
      const batch = batches[i < 9000 ? 0 : 1];
      batch.fill(
        { z: 12, x: 0, y: 0, index: indexOf(i), turn: 0 },
        batch.keep(Buffer.from(textOf(i))),
      );
    }
    const path = await write(batches);
    const archive = openPmtiles(path);
    const header = await archive.getHeader();
    expect(header).toMatchObject({
      ...{
        clustered: true,
        numAddressedTiles: 20_000,
        numTileEntries: 20_000,
        numTileContents: 5000,
      },
      ...{
        minLon: -10.5,
        minLat: -20.25,
        maxLon: 30,
        maxLat: 40,
        centerLon: 1.5,
        centerLat: -2.5,
        centerZoom: 13,
      },
    });
    expect(header.leafDirectoryLength).toBeGreaterThan(0);
    expect(header.leafDirectoryOffset + header.leafDirectoryLength).toBe(statSync(path).size);
    expect(await archive.getMetadata()).toEqual({
      name: 'é',
      format: 'pbf',
      vector_layers: INFO.layers,
    });

    const ours = await openArchive(path);
    for (const i of [0, 1, 4095, 4096, 8999, 9000, 12_345, 19_999]) {
      const [z, x, y] = tileIdToZxy(first + indexOf(i));
      expect(await textAt(archive, z, x, y)).toBe(textOf(i));
      expect(await ours.hasTilesIn({ z: 9, x: x >> 3, y: y >> 3 }, 12)).toBe(true);
      const [, nextX, nextY] = tileIdToZxy(first + indexOf(i) + 1);
      expect(await textAt(archive, z, nextX, nextY)).toBeUndefined();
      expect(await ours.hasTilesIn({ z, x: nextX, y: nextY }, 12)).toBe(false);
    }
    ours.close();
  });

  it('joins neighbours into runs of no more than 32 bits, up to the last tile of zoom 26', async () => {
    const batch = new BatchBuilder(26);
    const content = batch.keep(Buffer.from('sea'));
    for (let back = 6; back > 0; back--)
      batch.fill({ z: 11, x: 0, y: 0, index: 4 ** 11 - back, turn: 0 }, content);
    const archive = openPmtiles(await write([batch]));
    expect(await archive.getHeader()).toMatchObject({
      numTileEntries: 2,
      numAddressedTiles: 6 * 4 ** 15,
    });
    expect(await textAt(archive, 26, 2 ** 26 - 1, 0)).toBe('sea');
    expect(await textAt(archive, 26, 0, 0)).toBeUndefined();
  });
});
