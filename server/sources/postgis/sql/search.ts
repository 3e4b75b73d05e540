/** Conditions that a spatial index can answer. They may match too much, but never too little. */
import { type Bounds, latitudeToY, WORLD_SIZE } from '../../../../workers/common/mercator.js';
import { anyOf, type Sql, sql, trusted } from '../../../postgres/sql.js';
import type { Domain, Table } from '../relation.js';
import { GRID_STEP, pointsAround } from './domain.js';
import { EQUATOR_METRES, storedGeometry } from './geometry.js';

/** More than any datum lies from WGS 84. */
const DATUM_DEGREES = 0.02;
const SEGMENTS_A_SIDE = 8;

export function envelope([minX, minY, maxX, maxY]: Bounds, srid: number): Sql {
  const ring = `${minX} ${minY},${minX} ${maxY},${maxX} ${maxY},${maxX} ${minY},${minX} ${minY}`;
  return sql`${`SRID=${srid};POLYGON((${ring}))`}::geometry`;
}

/** `bounds` may reach past 180°, and so may the data: this is each place where the two can meet. */
export function wrappings([west, south, east, north]: Bounds): { shift: number; bounds: Bounds }[] {
  return [0, -360, 360]
    .filter((shift) => east + shift > -360 && west + shift < 360)
    .map((shift) => ({ shift, bounds: [west + shift, south, east + shift, north] }));
}

/** Matches the rows whose geometry may touch `bounds`. */
export function search(table: Table, bounds: Bounds): Sql {
  const areas = wrappings(bounds).flatMap((wrapped) => areaOf(table, wrapped.bounds) ?? []);
  return anyOf(areas.map((area) => sql`${storedGeometry(table)} && ${area}`));
}

function areaOf({ geometry, crs }: Table, bounds: Bounds): Sql | undefined {
  if (!geometry.isGeography && !crs.domain) {
    return envelope(crs.srid === 3857 ? toMetres(bounds) : bounds, crs.srid);
  }
  const margin = geometry.isGeography && crs.srid !== 4326 ? DATUM_DEGREES : 0;
  const [west, south, east, north] = bounds;
  if (east + margin < -180 || west - margin > 180) return undefined;
  const inWorld: Bounds = [
    Math.max(west - margin, -180),
    Math.max(south - margin, -90),
    Math.min(east + margin, 180),
    Math.min(north + margin, 90),
  ];
  return crs.domain ? projectedArea(inWorld, crs.srid, crs.domain) : sphericalArea(inWorld);
}

function toMetres([west, south, east, north]: Bounds): Bounds {
  const x = (longitude: number): number => (longitude / 360) * EQUATOR_METRES;
  const y = (latitude: number): number => (-latitudeToY(latitude) / WORLD_SIZE) * EQUATOR_METRES;
  return [x(west), y(south), x(east), y(north)];
}

/**
 * Geography is indexed by boxes in space. A polygon would have curved sides and could not span half
 * the globe, but the corners and the crossings of the axes give exactly the box of the area.
 */
function sphericalArea([west, south, east, north]: Bounds): Sql {
  const longitudes = [west, east, ...[-90, 0, 90].filter((x) => x > west && x < east)];
  const latitudes = [south, north, ...(south < 0 && north > 0 ? [0] : [])];
  const points = longitudes.flatMap((x) => latitudes.map((y) => `${x} ${y}`));
  return sql`${`MULTIPOINT(${points.join()})`}::geography`;
}

function projectedArea(bounds: Bounds, srid: number, domain: Domain): Sql | undefined {
  const around = pointsAround(domain, bounds);
  if (around.every((point) => !point)) return undefined;
  if (around.includes(null)) return envelope(boxOf(pointsAround(domain, bounds, 1), 0.5), srid);
  const side = Math.max(bounds[2] - bounds[0], bounds[3] - bounds[1]);
  if (side > 2 * GRID_STEP) return envelope(boxOf(around, 0.03), srid);

  // The margin covers the bulge of the sides between their points.
  const margin = side / 100 + 1e-7;
  const [west, south, east, north] = bounds;
  const widened: Bounds = [
    Math.max(west - margin, -180),
    Math.max(south - margin, -90),
    Math.min(east + margin, 180),
    Math.min(north + margin, 90),
  ];
  const step = (side + margin) / SEGMENTS_A_SIDE;
  const outline = sql`ST_Transform(ST_Segmentize(${envelope(widened, 4326)}, ${step}), ${trusted(srid)})`;
  // Where the CRS has its seam in the area, the outline jumps and stops short of the seam.
  const seam = sql`(ST_XMax(${outline}) - ST_XMin(${outline})) / 100`;
  return sql`ST_Expand(${outline}, ${seam})`;
}

/** The box of the points that are defined, widened by a share of its longer side. */
function boxOf(points: Domain['points'], share: number): Bounds {
  const defined = points.filter((point) => point !== null);
  const [xs, ys] = [0, 1].map((axis) => defined.map((point) => point[axis]));
  const [minX, minY, maxX, maxY] = [Math.min, Math.max].flatMap((f) => [f(...xs), f(...ys)]);
  const margin = Math.max(maxX - minX, maxY - minY) * share;
  return [minX - margin, minY - margin, maxX + margin, maxY + margin];
}
