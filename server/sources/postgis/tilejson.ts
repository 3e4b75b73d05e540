import { z } from 'zod';
import { DEFAULT_TILE_SETTINGS } from '../../../workers/common/layer.js';
import { MAX_ZOOM, WORLD_BOUNDS } from '../../../workers/common/mercator.js';
import { MVT_TYPE } from '../../../workers/common/tile.js';
import type { SourceSettings } from '../../config/source-schema.js';
import { describeSettings } from '../settings.js';
import type { SourceDescription } from '../source.js';
import type { Publication } from './sql/publication.js';
import { kindsOf } from './sql/geometry.js';

const zoom = z.int().min(0).max(MAX_ZOOM).optional().catch(undefined);

/** The members of a comment that we act on. The rest only pass into TileJSON. */
const commentSchema = z.looseObject({
  minzoom: zoom,
  maxzoom: zoom,
  attribution: z.string().optional().catch(undefined),
  content_type: z
    .string()
    .regex(/^[\w.+-]+\/[\w.+-]+$/)
    .optional()
    .catch(undefined),
});

function parseComment(comment: string | null): z.output<typeof commentSchema> {
  try {
    return commentSchema.parse(JSON.parse(comment ?? '{}'));
  } catch {
    // An ordinary comment is for the database's users, not for the public.
    return {};
  }
}

/** The settings, with the zooms and the credit of an SQL comment where they leave those open. */
export function withComment(settings: SourceSettings, comment: string | null): SourceSettings {
  const { minzoom = 0, maxzoom = settings.maxzoom, attribution } = parseComment(comment);
  return {
    ...settings,
    minzoom: settings.minzoom || minzoom,
    maxzoom: settings.maxzoom === DEFAULT_TILE_SETTINGS.maxzoom ? maxzoom : settings.maxzoom,
    attribution: settings.attribution ?? attribution,
  };
}

/** A comment is a JSON merge patch (RFC 7386) to TileJSON, so null takes a member away. */
function metadataOf(label: string, comment: string | null): Record<string, unknown> {
  const members = Object.entries(parseComment(comment))
    .filter(([name]) => !['minzoom', 'maxzoom', 'attribution'].includes(name))
    .map(([name, value]): [string, unknown] => [name, value ?? undefined]);
  return { ...(label && { description: label }), ...Object.fromEntries(members) };
}

export function describeTable(
  name: string,
  settings: SourceSettings,
  { table, fields, idFields, isOpen }: Publication,
): SourceDescription {
  const { relation, geometry } = table;
  const label = relation.name && `${relation.schema}.${relation.name}.${geometry.name}`;
  const metadata = metadataOf(label, relation.comment);
  // The comment may list fields that the source hides.
  if (settings.fields) delete metadata.vector_layers;
  const layer = { name: settings.layer ?? name, fields, idFields, kinds: kindsOf(geometry) };
  return {
    contentType: MVT_TYPE,
    ...describeSettings(withComment(settings, relation.comment)),
    bounds: WORLD_BOUNDS,
    layers: [{ ...layer, tileFields: settings.tile_fields }],
    selection: isOpen ? 'any-field' : 'known-fields',
    metadata,
  };
}

const layersSchema = z.array(z.object({ id: z.string() }));

export function describeFunction(
  name: string,
  settings: SourceSettings,
  found: { schema: string; name: string; comment: string | null },
): SourceDescription {
  const metadata = metadataOf(`${found.schema}.${found.name}`, found.comment);
  const layers = layersSchema.catch([{ id: settings.layer ?? name }]).parse(metadata.vector_layers);
  const type = parseComment(found.comment).content_type ?? MVT_TYPE;
  return {
    contentType: type === 'application/x-protobuf' ? MVT_TYPE : type,
    ...describeSettings(withComment(settings, found.comment)),
    bounds: WORLD_BOUNDS,
    layers: layers.map(({ id }) => ({ name: id, fields: [], kinds: [] })),
    selection: 'none',
    metadata,
  };
}
