import { UserError } from '../common/errors.js';
import { displayName, fileKindOf, FORMAT_NAMES, type Format } from '../common/formats.js';
import { asUserError, DataFile } from './file.js';
import { located, type FormatReader, type LayerReader, type ReadOptions } from './reader.js';

/** Each format, and the library behind it, is loaded when a file first needs it. */
const READERS: Partial<Record<Format, () => Promise<FormatReader>>> = {
  geojson: () => import('./geojson.js'),
  json: () => import('./geojson.js'),
};

/** A file that is open for the length of `withInput`. */
export interface Input {
  file: DataFile;
  /** None if the file turns out to hold no geographic data. */
  listLayers(options: ReadOptions): Promise<string[]>;
  withLayer<T>(options: ReadOptions, use: (layer: LayerReader) => Promise<T>): Promise<T>;
}

/** Opens a path or URL, and puts its name in front of every error that is the user's to mend. */
export async function withInput<T>(input: string, use: (input: Input) => Promise<T>): Promise<T> {
  try {
    const kind = fileKindOf(input);
    if (!kind) throw new UserError(`the ending is not that of ${FORMAT_NAMES}`);
    return await use(await openInput(await DataFile.open(input, kind)));
  } catch (error) {
    throw located(asUserError(error), displayName(input));
  }
}

async function openInput(file: DataFile): Promise<Input> {
  const reader = await READERS[file.kind.format]?.();
  if (!reader) throw new UserError('this format cannot be read');
  const listLayers = async (options: ReadOptions): Promise<string[]> =>
    reader.listLayers ? reader.listLayers(file, options) : [file.kind.stem];
  return {
    file,
    listLayers,
    async withLayer(options, use) {
      const table = chooseLayer(await listLayers(options), options.table);
      const layer = await reader.openLayer(file, { ...options, table });
      try {
        return await use(layer);
      } finally {
        await layer.close?.();
      }
    },
  };
}

function chooseLayer(layers: string[], table: string | undefined): string {
  if (layers.length === 0) throw new UserError('it holds no geographic features');
  if (table === undefined ? layers.length === 1 : layers.includes(table)) return table ?? layers[0];
  const fault = table === undefined ? 'it has several layers' : `it has no layer "${table}"`;
  throw new UserError(`${fault}; set "table" to one of: ${layers.join(', ')}`);
}
