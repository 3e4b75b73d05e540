import { readdir } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { SHAPEFILE_PARTS } from '../../common/formats.js';
import { DataFile } from '../file.js';
import type { LayerReader, ReadOptions } from '../reader.js';
import { findPart, openShapefile, type Parts } from './layer.js';

export async function openLayer(file: DataFile, options: ReadOptions): Promise<LayerReader> {
  const { dir, name: stem } = parse(file.path);
  const names = await readdir(dir || '.');
  const parts: Parts = { shp: () => file.chunks() };
  for (const ending of SHAPEFILE_PARTS) {
    const name = findPart(names, stem, ending);
    if (name === undefined) continue;
    const part = await DataFile.open(join(dir, name), file.kind);
    parts[ending] = () => part.chunks();
  }
  return openShapefile(parts, options);
}
