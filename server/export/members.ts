import { resolve } from 'node:path';
import { UserError } from '../../workers/common/errors.js';
import { MVT_TYPE } from '../../workers/common/tile.js';
import type { CutTasks, InputOf } from '../../workers/protocol.js';
import type { Context } from '../context.js';
import { ArchiveSource } from '../sources/archives/source.js';
import { checkMembers, type Member } from '../sources/combined/describe.js';
import { CombinedSource } from '../sources/combined/source.js';
import { LayerSource } from '../sources/layer-source.js';
import type { Source } from '../sources/source.js';

export interface Exported extends Member {
  data: InputOf<CutTasks['exportBlock']>['members'][number];
}

/** The sources to write: those named, or else all that hold data of their own. */
export function chooseMembers(context: Context, output: string, names?: string[]): Exported[] {
  const sources = names
    ? names.flatMap((name) => expand(name, context))
    : everySource(context, output);
  const members = [...new Set(sources)].map((source) => {
    const { name, status } = source;
    if (status.state !== 'ready') {
      const cause = status.state === 'failed' ? status.error : 'it is not loaded';
      throw new UserError(
        `"${name}" cannot be exported: ${cause}. Mend it, or choose others with --only`,
      );
    }
    return { source, description: status.description, data: dataOf(source) };
  });
  if (members.length === 0)
    throw new UserError('there is nothing to export; name a file, a folder or a database');
  const isOneRaster = members.length === 1 && members[0].description.contentType !== MVT_TYPE;
  if (!isOneRaster) checkMembers(members);
  return members;
}

function everySource({ catalog, config, log }: Context, output: string): Source[] {
  const sources = catalog.list().filter((source) => {
    if (source instanceof CombinedSource) return false;
    if (source instanceof LayerSource || source instanceof ArchiveSource) return true;
    if (Object.hasOwn(config.sources, source.name)) return true;
    log.warn(`Leaving out ${source.name}: a function cannot be exported`);
    return false;
  });
  // The last export may lie in the folder that is exported.
  const isOutput = (source: Source): boolean =>
    source instanceof ArchiveSource &&
    resolve(source.input) === resolve(output) &&
    !config.inputs.includes(source.input);
  return sources.filter((source) => !isOutput(source));
}

function expand(name: string, context: Context): Source[] {
  const source = context.catalog.get(name);
  if (source instanceof CombinedSource)
    return source.memberNames.flatMap((member) => expand(member, context));
  if (source) return [source];
  const known = context.catalog.list().map((other) => other.name);
  throw new UserError(`there is no source "${name}"; there are ${known.join(', ') || 'none'}`);
}

function dataOf(source: Source): Exported['data'] {
  if (source instanceof ArchiveSource) return { archive: source.archive! };
  if (source instanceof LayerSource)
    return { layer: source.layer, fields: source.settings.tile_fields };
  throw new UserError(
    `"${source.name}" is a function, which cannot say where its data is; export its table, or choose others with --only`,
  );
}
