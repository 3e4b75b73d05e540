import { UserError } from '../../../workers/common/errors.js';
import { unionOf } from '../../../workers/common/mercator.js';
import { MVT_TYPE } from '../../../workers/common/tile.js';
import type { SourceSettings } from '../../config/source-schema.js';
import { contentHashOf } from '../content-hash.js';
import { narrowZooms } from '../ready-made.js';
import type { Source, SourceDescription } from '../source.js';

export interface Member {
  source: Source;
  description: SourceDescription;
}

/** Throws if the tiles of these sources cannot be joined. */
export function checkMembers(members: Member[]): void {
  const owners = new Map<string, string>();
  for (const { source, description } of members) {
    if (description.contentType !== MVT_TYPE) {
      throw new UserError(
        `only vector tiles can be joined, and "${source.name}" is ${description.contentType}`,
      );
    }
    for (const name of new Set(description.layers.map((layer) => layer.name))) {
      const owner = owners.get(name);
      if (owner === source.name) throw new UserError(`"${owner}" is named twice`);
      if (owner !== undefined) {
        throw new UserError(
          `"${owner}" and "${source.name}" both have a layer "${name}", and a tile can hold only one; ` +
            'leave one out, or rename its layer with the setting "layer"',
        );
      }
      owners.set(name, source.name);
    }
  }
}

export function describeCombination(
  members: Member[],
  settings: SourceSettings,
): SourceDescription {
  checkMembers(members);
  const all = members.map(({ description }) => description);
  const lowest = Math.min(...all.map(({ minzoom }) => minzoom));
  const highest = Math.max(...all.map((one) => one.highestZoom ?? one.maxzoom));
  const { minzoom, maxzoom: highestZoom } = narrowZooms(
    { minzoom: lowest, maxzoom: highest },
    settings,
  );
  if (minzoom > highestZoom) throw new UserError("its settings leave none of its members' zooms");
  const selections = all.map(({ selection }) => selection);
  const hashes = all.map(({ contentHash }) => contentHash);
  const zooms = all.map((one) => [one.minzoom, one.maxzoom]);
  return {
    contentType: MVT_TYPE,
    minzoom,
    // From there on a map scales tiles up, so no member vanishes as it zooms in.
    maxzoom: Math.max(Math.min(...all.map(({ maxzoom }) => maxzoom), highestZoom), minzoom),
    highestZoom,
    bounds: unionOf(all.map(({ bounds }) => bounds)),
    layers: all.flatMap(({ layers, minzoom, maxzoom }) =>
      layers.map((layer) => ({
        ...layer,
        minzoom: Math.max(layer.minzoom ?? 0, minzoom),
        maxzoom: Math.min(layer.maxzoom ?? maxzoom, maxzoom),
      })),
    ),
    selection:
      (['none', 'any-field'] as const).find((one) => selections.includes(one)) ?? 'known-fields',
    takesParameters: all.some(({ takesParameters }) => takesParameters),
    contentHash: hashes.every(Boolean) ? contentHashOf(hashes, zooms) : undefined,
    attribution: settings.attribution ?? creditsOf(all),
    cacheControl:
      settings.cache_control ?? sharedCaching(all.map(({ cacheControl }) => cacheControl)),
  };
}

export function creditsOf(all: SourceDescription[]): string | undefined {
  return [...new Set(all.flatMap(({ attribution }) => attribution ?? []))].join(', ') || undefined;
}

/** No member's tiles may be kept longer, or by more caches, than it allows. */
function sharedCaching(rules: (string | undefined)[]): string | undefined {
  if (new Set(rules).size === 1) return rules[0];
  if (rules.some((rule) => /no-store/i.test(rule ?? ''))) return 'no-store';
  return rules.some((rule) => /private/i.test(rule ?? '')) ? 'private, no-cache' : undefined;
}
