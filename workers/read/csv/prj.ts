import { readdir, readFile } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { findPart } from '../shapefile/layer.js';

/** The .prj that GDAL and QGIS write beside a table, unless it is that of a Shapefile of the same name. */
export async function readPrjBeside(path: string): Promise<string | undefined> {
  const { dir, name: stem } = parse(path);
  // A file may be readable in a folder that cannot be listed.
  const names = await readdir(dir || '.').catch(() => []);
  const prj = findPart(names, stem, 'prj');
  if (prj === undefined || findPart(names, stem, 'shp') !== undefined) return undefined;
  return (await readFile(join(dir, prj), 'utf8')).trim() || undefined;
}
