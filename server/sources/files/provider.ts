/** Files, folders and http(s) URLs. */
import { realpath, stat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { messageOf, UserError } from '../../../workers/common/errors.js';
import { isUrl } from '../../../workers/common/formats.js';
import type { SourceSpec } from '../../config/source-schema.js';
import type { Context } from '../../context.js';
import type { Provider } from '../kinds.js';
import { follow } from './follow.js';
import { LocalInput, type Withholding } from './input.js';
import type { FileSpec } from './kinds.js';
import { registerLayers } from './refresh.js';
import { ServedFile } from './served-file.js';
import { isMissing } from './stamp.js';

interface Located {
  spec: FileSpec;
  real: string;
  isFolder: boolean;
}

export async function open(all: SourceSpec[], context: Context): Promise<Provider> {
  const specs = all as FileSpec[];
  const remote = specs
    .filter(({ input }) => isUrl(input))
    .map((spec) => new ServedFile(spec, context));
  const located = await Promise.all(specs.filter(({ input }) => !isUrl(input)).map(locate));
  const inputs = localInputs(located, context);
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

async function locate(spec: FileSpec): Promise<Located> {
  const { input, name } = spec;
  const [real, stats] = await Promise.all([realpath(input), stat(input)]).catch((error) => {
    const cause = isMissing(error) ? 'no such file or folder; check the path' : messageOf(error);
    throw new UserError(`${input}: ${cause}`);
  });
  const isFolder = stats.isDirectory();
  if (isFolder && name !== undefined) {
    throw new UserError(`${input}: the source "${name}" needs one file; list folders under inputs`);
  }
  if (!isFolder && !stats.isFile()) {
    throw new UserError(`${input}: a pipe or a device cannot be served; save it to a file first`);
  }
  return { spec, real, isFolder };
}

/**
 * Each file is served once. Above all, a folder must not publish in full a file that a configured
 * source limits with `fields` or `filter`.
 */
function localInputs(located: Located[], context: Context): LocalInput[] {
  const named = located.filter(({ isFolder }) => !isFolder);
  const owners = new Map<string, LocalInput>();
  const withholdingIn =
    (root: string): Withholding =>
    (path, folder) => {
      const real = join(root, relative(folder.path, path));
      if (!owners.has(real)) owners.set(real, folder);
      const tables = named.filter((file) => file.real === real).map(({ spec }) => spec.table);
      const isWhole = !tables.every((table) => table !== undefined);
      return owners.get(real) !== folder || isWhole ? 'all' : new Set(tables);
    };
  return located.map(
    ({ spec, real, isFolder }) =>
      new LocalInput(spec, context, isFolder ? withholdingIn(real) : undefined),
  );
}
