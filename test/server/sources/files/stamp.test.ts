import { appendFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scanFile, scanFolder } from '../../../../server/sources/files/scan.js';
import { isBeingWritten, isSame } from '../../../../server/sources/files/stamp.js';
import { makeFolder, writeTo } from '../../../support/server.js';

const FILES = { 'a.csv': '1', 'b.shp': '1', 'b.DBF': '1', 'b.qmd': '1', 'c.gpkg': '1' };

const append = (path: string) => appendFileSync(path, '2');
const touch = (path: string) => writeTo(path, '');
const replace = (path: string) => (writeTo(`${path}~`, '2'), renameSync(`${path}~`, path));

describe.each([
  ['in a folder', (folder: string) => scanFolder(folder, () => {})],
  ['named', (folder: string, file: string) => scanFile(join(folder, file))],
])('a file %s', (_, scan) => {
  it.each([
    ['a.csv', 'may be half written', 'it grows', 'a.csv', append],
    ['a.csv', 'may be half written', 'it has just gone', 'a.csv', rmSync],
    ['a.csv', 'is new and whole', 'it is replaced', 'a.csv', replace],
    ['b.shp', 'may be half written', 'a side file grows', 'b.DBF', append],
    ['b.shp', 'may be half written', 'a side file appears', 'b.prj', append],
    ['b.shp', 'may be half written', 'one part is replaced', 'b.shp', replace],
    ['b.shp', 'is unchanged', 'an unrelated file grows', 'b.qmd', append],
    ['c.gpkg', 'is new and whole', 'its log grows', 'c.gpkg-wal', append],
    ['c.gpkg', 'is unchanged', 'a reader makes an empty log', 'c.gpkg-wal', touch],
  ])('%s %s when %s', async (file, verdict, _, target, change) => {
    const folder = makeFolder(FILES);
    const stamp = async () => (await scan(folder, file)).get(join(folder, file)) ?? [];
    const before = await stamp();
    change(join(folder, target));
    const after = await stamp();
    expect(isSame(before, after)).toBe(verdict === 'is unchanged');
    expect(isBeingWritten(before, after)).toBe(verdict === 'may be half written');
  });
});
