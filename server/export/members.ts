import { UserError } from '../../workers/common/errors.js';
import { MVT_TYPE } from '../../workers/common/tile.js';
import type { CutTasks, InputOf } from '../../workers/protocol.js';
import type { Context } from '../context.js';
import { ArchiveSource } from '../sources/archives/source.js';
import { checkMembers, type Member } from '../sources/combined/describe.js';
import { CombinedSource } from '../sources/combined/source.js';
import { LayerSource } from '../sources/layer-source.js';
import type { Source, SourceDescription } from '../sources/source.js';

export interface Exported extends Member {
  data: InputOf<CutTasks['exportBlock']>['members'][number];
}

/** The sources to write: those named, or else all that hold data of their own. */
export function chooseMembers(context: Context, names?: string[]): Exported[] {
  const sources = names ? names.map((name) => sourceNamed(name, context)) : everySource(context);
  const all = sources.flatMap((source) => membersOf(source, context));
  const members = all.filter(
    ({ source }, i) => all.findIndex((one) => one.source === source) === i,
  );
  if (members.length === 0)
    throw new UserError('there is nothing to export; name a file, a folder or a database');
  const isOneRaster = members.length === 1 && members[0].description.contentType !== MVT_TYPE;
  if (!isOneRaster) checkMembers(members);
  return members;
}

function everySource({ catalog, config, log }: Context): Source[] {
  return catalog.list().filter((source) => {
    if (source instanceof CombinedSource) return false;
    if (source instanceof LayerSource || source instanceof ArchiveSource) return true;
    if (Object.hasOwn(config.sources, source.name)) return true;
    log.warn(`Leaving out ${source.name}: a function cannot be exported`);
    return false;
  });
}

/** A combination stands for its members, within its zooms and under its attribution. */
function membersOf(source: Source, context: Context): Exported[] {
  if (!(source instanceof CombinedSource))
    return [{ source, description: descriptionOf(source), data: dataOf(source) }];
  const members = source.memberNames.flatMap((name) =>
    membersOf(sourceNamed(name, context), context),
  );
  const { minzoom, maxzoom, highestZoom = maxzoom, attribution } = descriptionOf(source);
  return members
    .map((member) => {
      const own = member.description;
      const zooms = {
        minzoom: Math.max(own.minzoom, minzoom),
        maxzoom: Math.min(own.maxzoom, highestZoom),
      };
      return { ...member, description: { ...own, ...zooms, attribution } };
    })
    .filter(({ description }) => description.minzoom <= description.maxzoom);
}

function descriptionOf({ name, status }: Source): SourceDescription {
  if (status.state === 'ready') return status.description;
  const cause = status.state === 'failed' ? status.error : 'it is not loaded';
  throw new UserError(
    `"${name}" cannot be exported: ${cause}. Mend it, or choose others with --only`,
  );
}

function sourceNamed(name: string, context: Context): Source {
  const source = context.catalog.get(name);
  if (source) return source;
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
