/** Files, folders and http(s) URLs. */
import { access, constants, stat } from 'node:fs/promises';
import { messageOf, UserError } from '../../../workers/common/errors.js';
import { isUrl } from '../../../workers/common/formats.js';
import type { SourceSpec } from '../../config/source-schema.js';
import type { Context } from '../../context.js';
import type { Provider } from '../kinds.js';
import { follow } from './follow.js';
import { LocalInput } from './input.js';
import type { FileSpec } from './kinds.js';
import { Overlap } from './overlap.js';
import { registerLayers } from './refresh.js';
import { ServedFile } from './served-file.js';
import { isMissing } from './stamp.js';

export async function open(all: SourceSpec[], context: Context): Promise<Provider> {
  const specs = all as FileSpec[];
  const remote = specs
    .filter(({ input }) => isUrl(input))
    .map((spec) => new ServedFile(spec, context));
  const local = specs.filter(({ input }) => !isUrl(input));
  const inputs = await localInputs(local, context);
  const scans = await Promise.all(inputs.map((input) => input.scan()));

  const found = inputs.flatMap((input, i) => input.compare(scans[i], scans[i]).changed);
  const files = [...found, ...remote];
  for (const file of files) file.isBusy = true;
  await registerLayers(files, context.catalog);
  const loads = files.map((file) => file.load().then(() => void (file.isBusy = false)));

  const following = context.follow
    ? inputs.map((input, i) => follow(input, scans[i], context))
    : [];
  return {
    loaded: Promise.all(loads).then(() => {}),
    async close() {
      await Promise.all(following);
      const served = [...remote, ...inputs.flatMap((input) => [...input.files.values()])];
      await Promise.all(served.map((file) => file.close()));
    },
  };
}

async function isFolder({ input, name }: FileSpec): Promise<boolean> {
  const stats = await stat(input).catch((error) => {
    const cause = isMissing(error) ? 'no such file or folder; check the path' : messageOf(error);
    throw new UserError(`${input}: ${cause}`);
  });
  if (stats.isFile()) return false;
  if (!stats.isDirectory()) {
    throw new UserError(`${input}: a pipe or a device cannot be served; save it to a file first`);
  }
  if (name !== undefined) {
    throw new UserError(`${input}: the source "${name}" needs one file; list folders under inputs`);
  }
  await access(input, constants.R_OK | constants.X_OK).catch(() => {
    throw new UserError(`${input}: the folder may not be read; check its permissions`);
  });
  return true;
}

async function localInputs(specs: FileSpec[], context: Context): Promise<LocalInput[]> {
  const areFolders = await Promise.all(specs.map(isFolder));
  const files = specs.filter((_, i) => !areFolders[i]);
  const { output, log } = context;
  const overlap = new Overlap(output ? [...files, { input: output }] : files, log);
  return specs.map((spec, i) => new LocalInput(spec, context, areFolders[i] ? overlap : undefined));
}
