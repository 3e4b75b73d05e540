import type { Position } from 'geojson';
import { isObject } from '../json/parse.js';

/** Passes over whatever is malformed, which the builder will name. */
export function forEachPosition(geometry: unknown, visit: (position: Position) => void): void {
  if (!isObject(geometry)) return;
  if (Array.isArray(geometry.geometries)) {
    for (const member of geometry.geometries) forEachPosition(member, visit);
  }
  visitCoordinates(geometry.coordinates, visit, 3);
}

function visitCoordinates(
  list: unknown,
  visit: (position: Position) => void,
  levels: number,
): void {
  if (!Array.isArray(list)) return;
  if (typeof list[0] === 'number' && typeof list[1] === 'number') visit(list as Position);
  else if (levels > 0) for (const member of list) visitCoordinates(member, visit, levels - 1);
}
