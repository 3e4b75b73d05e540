/** Expressions for a row's geometry. The row is always called `t`. */
import type { GeometryKind } from '../../../../workers/common/layer.js';
import { MAX_LATITUDE } from '../../../../workers/common/mercator.js';
import { named, type Sql, sql, trusted } from '../../../postgres/sql.js';
import type { GeometryColumn, Table } from '../relation.js';

export const EQUATOR_METRES = 2 * Math.PI * 6_378_137;

/** Edges of geography are arcs; longer ones are drawn in pieces of this length. */
const ARC_METRES = 100_000;
/** Web Mercator that runs on past 180° where EPSG:3857 would jump to the other edge. */
const ENDLESS_MERCATOR = trusted(
  `'+proj=merc +a=6378137 +b=6378137 +nadgrids=@null +units=m +over +no_defs'::text`,
);
const EDGE = trusted(MAX_LATITUDE);

const PLAIN_SHAPE = /^(?:Multi)?(Point|LineString|Polygon)Z?M?$/;

export function kindsOf({ shape }: GeometryColumn): GeometryKind[] {
  if (shape.includes('Point')) return ['point'];
  if (/Polygon|Surface|Triangle|Tin/.test(shape)) return ['polygon'];
  return /String|Curve/.test(shape) ? ['line'] : [];
}

export function mayHoldCollections({ shape }: GeometryColumn): boolean {
  return !PLAIN_SHAPE.test(shape);
}

/** The column, as an index knows it. */
export function storedGeometry({ geometry, crs }: Table): Sql {
  const column = named('t', geometry.name);
  return crs.relation === 'varies' ? sql`ST_Transform(${column}, ${trusted(crs.srid)})` : column;
}

/** In the table's CRS, with curves, surfaces and arcs made into straight edges. */
function plainGeometry(table: Table): Sql {
  const { geometry, crs } = table;
  const straight = (shape: Sql): Sql =>
    mayHoldCollections(geometry) ? sql`ST_ForceSFS(${shape})` : shape;
  const column = named('t', geometry.name);
  if (geometry.isGeography) {
    return sql`ST_Segmentize(${column}, ${trusted(ARC_METRES)})::geometry`;
  }
  if (crs.relation === 'carried') return straight(column);
  const convert = trusted(crs.relation === 'varies' ? 'ST_Transform' : 'ST_SetSRID');
  return sql`${convert}(${straight(column)}, ${trusted(crs.srid)})`;
}

/**
 * Adds `degrees` to what FROM offers: the geometry in EPSG:4326. A shape that lies across 180° in
 * the table's CRS runs on past 180°, and not the long way round.
 */
export function joinDegrees(table: Table): Sql {
  const { geometry, crs } = table;
  const transformed =
    crs.srid === 4326
      ? plainGeometry(table)
      : sql`ST_Transform(${plainGeometry(table)}, ${trusted(4326)})`;
  const lateral = (shape: Sql, name: string): Sql =>
    sql`CROSS JOIN LATERAL (SELECT ${shape} AS degrees OFFSET 0) AS ${trusted(name)}`;
  if (!geometry.isGeography && !crs.domain?.crossesAntimeridian) {
    return lateral(transformed, 'place');
  }
  const [wrapped, shifted] = [sql`wrapped.degrees`, sql`ST_ShiftLongitude(wrapped.degrees)`];
  const unwrapped = sql`CASE
    WHEN ${width(wrapped)} > 180 AND ${width(shifted)} < least(${width(wrapped)}, 300)
    THEN ${shifted} ELSE ${wrapped} END`;
  return sql`${lateral(transformed, 'wrapped')} ${lateral(unwrapped, 'place')}`;
}

export const DEGREES = sql`place.degrees`;

/** The geometry in Web Mercator, and what FROM needs for it. */
export function mercator(table: Table): { shape: Sql; join: Sql } {
  if (table.crs.srid === 3857) return { shape: plainGeometry(table), join: sql`` };
  const onMap = sql`CASE
    WHEN GeometryType(${DEGREES}) IN ('POINT', 'POINTM') THEN ST_SetSRID(
      ST_Point(ST_X(${DEGREES}), greatest(-${EDGE}, least(${EDGE}, ST_Y(${DEGREES})))), 4326)
    ELSE ST_ClipByBox2D(${DEGREES}, ST_MakeEnvelope(-540, -${EDGE}, 540, ${EDGE})) END`;
  const shape = sql`CASE
    WHEN ${DEGREES} @ ST_MakeEnvelope(-180, -85, 180, 85) THEN ST_Transform(${DEGREES}, 3857)
    ELSE ST_SetSRID(ST_Transform(${onMap}, ${ENDLESS_MERCATOR}), 3857) END`;
  return { shape, join: joinDegrees(table) };
}

export function width(shape: Sql): Sql {
  return sql`(ST_XMax(${shape}) - ST_XMin(${shape}))`;
}

export function height(shape: Sql): Sql {
  return sql`(ST_YMax(${shape}) - ST_YMin(${shape}))`;
}
