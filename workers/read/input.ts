import { UserError } from '../common/errors.js';
import { displayName, fileKindOf, FORMAT_NAMES, isUrl, type Format } from '../common/formats.js';
import { asUserError, DataFile } from './file.js';
import { sniffJson } from './json/sniff.js';
import { located, type FormatReader, type LayerReader, type ReadOptions } from './reader.js';

/** Each format, and the library behind it, is loaded when a file first needs it. */
const READERS: Record<Exclude<Format, 'json'>, () => Promise<FormatReader>> = {
  geojson: () => import('./geojson.js'),
  topojson: () => import('./topojson.js'),
  csv: () => import('./csv/index.js'),
  shapefile: () => import('./shapefile/loose.js'),
  zip: () => import('./shapefile/zipped.js'),
  geopackage: () => import('./geopackage/index.js'),
  flatgeobuf: () => import('./flatgeobuf.js'),
  geoparquet: () => import('./parquet/index.js'),
};

/** A file that is open for the length of `withInput`. */
export interface Input {
  file: DataFile;
  format: Format;
  /** None if the file turns out to hold no geographic data. */
  layers: string[];
  withLayer<T>(table: string | undefined, use: (layer: LayerReader) => Promise<T>): Promise<T>;
}

/** Opens a path or URL, and puts its name in front of every error that is the user's to mend. */
export async function withInput<T>(
  input: string,
  options: ReadOptions,
  use: (input: Input) => T | Promise<T>,
): Promise<T> {
  const useFile = async (file: DataFile): Promise<T> => use(await openInput(file, options));
  try {
    if (isUrl(input)) return await (await import('./download.js')).withDownload(input, useFile);
    const kind = fileKindOf(input);
    if (!kind) throw new UserError(`the ending is not that of ${FORMAT_NAMES}`);
    return await useFile(await DataFile.open(input, kind));
  } catch (error) {
    throw located(asUserError(error), displayName(input));
  }
}

async function openInput(file: DataFile, options: ReadOptions): Promise<Input> {
  const { format: named, stem } = file.kind;
  const format = named === 'json' ? await sniffJson(file) : named;
  const reader = await READERS[format ?? 'geojson']();
  const layers = format ? ((await reader.listLayers?.(file, options)) ?? [stem]) : [];
  return {
    file,
    format: format ?? named,
    layers,
    async withLayer(table, use) {
      const layer = await reader.openLayer(file, { ...options, table: chooseLayer(layers, table) });
      try {
        return await use(layer);
      } finally {
        await layer.close?.();
      }
    },
  };
}

function chooseLayer(layers: string[], table: string | undefined): string {
  if (layers.length === 0) throw noLayers();
  if (table === undefined ? layers.length === 1 : layers.includes(table)) return table ?? layers[0];
  const fault = table === undefined ? 'it has several layers' : `it has no layer "${table}"`;
  throw new UserError(`${fault}; set "table" to one of: ${layers.join(', ')}`);
}

export function noLayers(): UserError {
  return new UserError(
    `it holds no geographic data; expected ${FORMAT_NAMES}, or a Shapefile in a zip`,
  );
}
