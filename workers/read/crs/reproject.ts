import type { Geometry } from 'geojson';
import { UserError } from '../../common/errors.js';
import { takeShortWay } from '../geometry/antimeridian.js';
import { forEachPosition } from '../geometry/positions.js';
import type { Crs } from './resolve.js';

/** Turns a geometry into degrees, in place. Faults of shape are left for the builder to name. */
export function reproject(geometry: Geometry, crs: Crs): void {
  const { toDegrees } = crs;
  if (!toDegrees) return;
  let [west, east] = [Infinity, -Infinity];
  forEachPosition(geometry, (position) => {
    const [x, y] = position;
    if (!toDegrees(position)) {
      throw new UserError(
        `the position [${x}, ${y}] is nowhere in ${crs.name}; check that this is its CRS`,
      );
    }
    west = Math.min(west, position[0]);
    east = Math.max(east, position[0]);
  });
  if (crs.spansAntimeridian && east - west > 180) takeShortWay(geometry);
}
