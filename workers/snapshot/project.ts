import { UserError } from '../common/errors.js';
import { latitudeToY, longitudeToX } from '../common/mercator.js';
import { toValue } from '../common/values.js';
import type { Polyline } from '../geometry/polyline.js';

/** One turn past 180° is how people write shapes that cross it; more is not degrees. */
const LONGITUDE_LIMIT = 540;
/** Reprojection leaves the poles a hair off. */
const LATITUDE_LIMIT = 90.000001;

export function asList(coordinates: unknown): unknown[] {
  if (Array.isArray(coordinates)) return coordinates;
  throw malformed(coordinates, 'a list');
}

/** Checks positions in degrees and fills `into` with their unrounded world coordinates. */
export function project(positions: unknown[], shift: number, into: Polyline): void {
  const coordinates = into.reset(positions.length);
  for (let i = 0; i < positions.length; i++) {
    const position = positions[i];
    if (!Array.isArray(position)) throw malformed(position, 'a position');
    const longitude: unknown = position[0];
    const latitude: unknown = position[1];
    if (typeof longitude !== 'number' || typeof latitude !== 'number') {
      throw malformed(position, 'a position of two or more numbers');
    }
    if (!(Math.abs(longitude) <= LONGITUDE_LIMIT && Math.abs(latitude) <= LATITUDE_LIMIT)) {
      throw notDegrees(longitude, latitude);
    }
    coordinates[2 * i] = longitudeToX(longitude) + shift;
    coordinates[2 * i + 1] = latitudeToY(latitude);
  }
  into.end = positions.length * 2;
}

function malformed(found: unknown, expected: string): UserError {
  const shown = typeof found === 'string' ? JSON.stringify(found) : (toValue(found) ?? 'nothing');
  const excerpt = String(shown).replace(/^(.{60}).+/, '$1…');
  return new UserError(`the geometry has ${excerpt} where its type needs ${expected}`);
}

function notDegrees(longitude: number, latitude: number): UserError {
  const position = `the position [${longitude}, ${latitude}]`;
  if (!Number.isFinite(longitude + latitude)) return new UserError(`${position} is not finite`);
  if (Math.abs(longitude) <= 90 && Math.abs(latitude) <= 360) {
    return new UserError(
      `${position} has a latitude beyond 90°; the axes look swapped, so put longitude first`,
    );
  }
  return new UserError(
    `${position} cannot be degrees and looks projected (metres or feet); name its coordinate system with --crs, or convert it to longitude and latitude`,
  );
}
