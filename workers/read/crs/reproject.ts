import { UserError } from '../../common/errors.js';
import { isObject } from '../json/parse.js';
import { resolveCrs, type Crs } from './resolve.js';

/** Turns a geometry into degrees, in place. Faults of shape are left for the builder to name. */
export function reproject(geometry: unknown, definition: string): void {
  const crs = resolveCrs(definition);
  if (crs.toDegrees) visitGeometry(geometry, crs);
}

function visitGeometry(geometry: unknown, crs: Crs): void {
  if (!isObject(geometry)) return;
  if (Array.isArray(geometry.geometries)) {
    for (const member of geometry.geometries) visitGeometry(member, crs);
  }
  visitCoordinates(geometry.coordinates, crs, 3);
}

function visitCoordinates(coordinates: unknown, crs: Crs, levelsLeft: number): void {
  if (!Array.isArray(coordinates)) return;
  const [x, y] = coordinates as unknown[];
  if (typeof x === 'number' && typeof y === 'number') {
    if (!crs.toDegrees?.(coordinates as number[])) {
      throw new UserError(`(${x}, ${y}) is no place in ${crs.name}; check that this is its CRS`);
    }
  } else if (levelsLeft > 0) {
    for (const member of coordinates) visitCoordinates(member, crs, levelsLeft - 1);
  }
}
