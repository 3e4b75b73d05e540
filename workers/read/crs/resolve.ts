import { createRequire } from 'node:module';
import type proj4 from 'proj4';
import { UserError } from '../../common/errors.js';

// A feature may name its own CRS in the middle of a batch, so the lazy import has to be synchronous.
const require = createRequire(import.meta.url);

export interface Crs {
  name: string;
  /** Works in place; false if the position is nowhere. Absent if the CRS is degrees already. */
  toDegrees?: (position: number[]) => boolean;
}

const resolved = new Map<string, Crs>();

export function resolveCrs(definition: string): Crs {
  let crs = resolved.get(definition);
  if (!crs) resolved.set(definition, (crs = createCrs(definition)));
  return crs;
}

function createCrs(definition: string): Crs {
  const code = /^(?:.*EPSG.*[:/])?(\d+)$/i.exec(definition)?.[1];
  if (code === '4326' || /CRS:?84h?$/i.test(definition)) return { name: 'EPSG:4326' };
  const name = code ? `EPSG:${code}` : definition;
  const text = (require('proj4-list') as Record<string, string[] | undefined>)[name]?.[1];
  if (!text) throw new UserError(`the CRS ${name} is unknown`);
  const converter = (require('proj4') as typeof proj4)(text);
  return {
    name,
    toDegrees(position) {
      [position[0], position[1]] = converter.inverse([position[0], position[1]]);
      return Number.isFinite(position[0] + position[1]);
    },
  };
}
