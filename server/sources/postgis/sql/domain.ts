/**
 * Where a CRS is defined. PostGIS before 3.4 cannot say, and real data often lies outside the
 * official area of use, so we try a grid of points and keep those that transform there and back.
 */
import type { Bounds } from '../../../../workers/common/mercator.js';
import { sql } from '../../../postgres/sql.js';
import type { Domain } from '../relation.js';

export const GRID_STEP = 5;
const COLUMNS = 360 / GRID_STEP + 1;
const ROWS = 180 / GRID_STEP + 1;

/** Only PL/pgSQL can go on after a point fails. It leaves its result for `PROBED_POINTS`. */
export function probeDomain(srid: number): string {
  return `DO $probe$
    DECLARE
      points text[] := '{}';
      there geometry;
      back geometry;
    BEGIN
      FOR latitude IN -90..90 BY ${GRID_STEP} LOOP
        FOR longitude IN -180..180 BY ${GRID_STEP} LOOP
          BEGIN
            there := ST_Transform(ST_SetSRID(ST_Point(longitude, latitude), 4326), ${srid | 0});
            back := ST_Transform(there, 4326);
          EXCEPTION WHEN internal_error THEN
            back := NULL;
          END;
          points := array_append(points, CASE
            WHEN abs(ST_Y(back) - latitude) < 0.2
              AND abs(sind((ST_X(back) - longitude) / 2)) * cosd(latitude) < 0.002
            THEN json_build_array(ST_X(there), ST_Y(there))::text ELSE 'null' END);
        END LOOP;
      END LOOP;
      PERFORM set_config('tilewright.points', '[' || array_to_string(points, ',') || ']', true);
    END $probe$;`;
}

export const PROBED_POINTS = sql`SELECT current_setting('tilewright.points')::json AS points`;

export function toDomain(points: Domain['points']): Domain {
  const distance = (i: number, j: number): number => {
    const [a, b] = [points[i], points[j]];
    return a && b ? Math.hypot(a[0] - b[0], a[1] - b[1]) : NaN;
  };
  // From 175° E to 175° W is about two steps if the CRS runs on, and the world's width if not.
  const crossesAntimeridian = Array.from({ length: ROWS }, (_, row) => row * COLUMNS).some(
    (west) =>
      Math.abs(west / COLUMNS - ROWS / 2) < ROWS / 2 - 2 &&
      distance(west + 1, west + COLUMNS - 2) < 4 * distance(west + 1, west + 2),
  );
  return { points, crossesAntimeridian };
}

/** The grid's points that enclose `bounds`, and `rings` more on every side. */
export function pointsAround(
  { points }: Domain,
  [west, south, east, north]: Bounds,
  rings = 0,
): Domain['points'] {
  const first = (degrees: number): number => Math.max(Math.floor(degrees / GRID_STEP) - rings, 0);
  const end = (degrees: number, count: number): number =>
    Math.min(Math.ceil(degrees / GRID_STEP) + rings + 1, count);
  const found: Domain['points'] = [];
  for (let row = first(south + 90); row < end(north + 90, ROWS); row++) {
    const start = row * COLUMNS;
    found.push(...points.slice(start + first(west + 180), start + end(east + 180, COLUMNS)));
  }
  return found;
}
