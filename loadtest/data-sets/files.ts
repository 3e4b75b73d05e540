import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, readFile, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import type { Feature, FeatureCollection } from 'geojson';

export const BUILT_DATA = fileURLToPath(new URL('../built-data', import.meta.url));

/** The path of a file in `built-data/`. If it is missing, `write` makes it at the path it is given. */
export async function builtFile(
  name: string,
  write: (path: string) => Promise<unknown>,
): Promise<string> {
  const path = join(BUILT_DATA, name);
  if (existsSync(path)) return path;
  console.error(`Building ${name}`);
  await mkdir(BUILT_DATA, { recursive: true });
  // An interrupted build must not pass for a finished one.
  const partial = join(BUILT_DATA, `partial-${process.pid}-${name}`);
  await write(partial);
  await rename(partial, path);
  return path;
}

/** Streams a FeatureCollection, so it may be larger than a string can be. */
export function writeFeatures(path: string, features: Iterable<Feature>): Promise<void> {
  function* pieces(): Generator<string> {
    let text = '{"type":"FeatureCollection","features":[';
    let separator = '\n';
    for (const feature of features) {
      text += separator + JSON.stringify(feature);
      separator = ',\n';
      if (text.length < 2 ** 20) continue;
      yield text;
      text = '';
    }
    yield `${text}\n]}\n`;
  }
  return pipeline(pieces, createWriteStream(path));
}

export async function readFeatures(path: string): Promise<Feature[]> {
  return (JSON.parse(await readFile(path, 'utf8')) as FeatureCollection).features;
}
