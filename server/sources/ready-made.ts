/** Settings of the sources that cut no tiles themselves: archives and combinations. */
import { UserError } from '../../workers/common/errors.js';
import { DEFAULT_TILE_SETTINGS } from '../../workers/common/layer.js';
import { defaultSettings, type SourceSettings } from '../config/source-schema.js';

const SERVING_KEYS = [
  'name',
  'input',
  'combine',
  'minzoom',
  'maxzoom',
  'attribution',
  'cache_control',
];

/** Passing over `fields` or `filter` would publish what they are there to keep back. */
export function refuseCutSettings(name: string, settings: SourceSettings, reason: string): void {
  const defaults: Record<string, unknown> = defaultSettings();
  const [key] =
    Object.entries(settings).find(
      ([key, value]) => !SERVING_KEYS.includes(key) && value !== defaults[key],
    ) ?? [];
  if (key) throw new UserError(`the source "${name}" cannot take "${key}": ${reason}`);
}

export interface Zooms {
  minzoom: number;
  maxzoom: number;
}

/** Settings can only narrow the zooms that there are tiles for. */
export function narrowZooms(zooms: Zooms, settings: Zooms): Zooms {
  const isOpen = settings.maxzoom === DEFAULT_TILE_SETTINGS.maxzoom;
  return {
    minzoom: Math.max(zooms.minzoom, settings.minzoom),
    maxzoom: isOpen ? zooms.maxzoom : Math.min(zooms.maxzoom, settings.maxzoom),
  };
}
