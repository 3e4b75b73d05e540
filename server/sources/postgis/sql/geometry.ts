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

const PLAIN_TYPES = trusted(
  `'POINT', 'LINESTRING', 'POLYGON', 'MULTIPOINT', 'MULTILINESTRING', 'MULTIPOLYGON'`,
);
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
function plainGeometry({ geometry, crs }: Table): Sql {
  const column = named('t', geometry.name);
  if (geometry.isGeography) return sql`ST_Segmentize(${column}, ${trusted(ARC_METRES)})::geometry`;
  const straight = mayHoldCollections(geometry)
    ? sql`CASE WHEN GeometryType(${column}) IN (${PLAIN_TYPES}) THEN ${column} ELSE ST_ForceSFS(${column}) END`
    : column;
  if (crs.relation === 'carried') return straight;
  const convert = trusted(crs.relation === 'varies' ? 'ST_Transform' : 'ST_SetSRID');
  return sql`${convert}(${straight}, ${trusted(crs.srid)})`;
}

/** An expression of `t`, and steps to take from it. Each step needs its input computed just once. */
export interface Conversion {
  first: Sql;
  steps: ((shape: Sql) => Sql)[];
}

function toDegrees(table: Table): Conversion {
  const { geometry, crs } = table;
  const plain = plainGeometry(table);
  const first = crs.srid === 4326 ? plain : sql`ST_Transform(${plain}, 4326)`;
  const mayCross = geometry.isGeography || crs.domain?.crossesAntimeridian;
  return { first, steps: mayCross && !geometry.shape.startsWith('Point') ? [unwrapped] : [] };
}

export function toMercator(table: Table): Conversion {
  if (table.crs.srid === 3857) return { first: plainGeometry(table), steps: [] };
  const { first, steps } = toDegrees(table);
  return { first, steps: [...steps, projected] };
}

/** A shape that lay across 180° in the table's CRS runs on past it, and not the long way round. */
function unwrapped(degrees: Sql): Sql {
  const shifted = sql`ST_ShiftLongitude(${degrees})`;
  const width = (shape: Sql): Sql => sql`width(${shape}::box)`;
  return sql`CASE WHEN ${width(degrees)} > 180 AND ${width(shifted)} < least(${width(degrees)}, 300)
    THEN ${shifted} ELSE ${degrees} END`;
}

function projected(degrees: Sql): Sql {
  const onMap = sql`CASE
    WHEN GeometryType(${degrees}) IN ('POINT', 'POINTM') THEN ST_SetSRID(
      ST_Point(ST_X(${degrees}), greatest(-${EDGE}, least(${EDGE}, ST_Y(${degrees})))), 4326)
    ELSE ST_ClipByBox2D(${degrees}, 'BOX(-540 -${EDGE},540 ${EDGE})'::box2d) END`;
  return sql`CASE
    WHEN ${degrees} @ 'LINESTRING(-180 -85,180 85)'::geometry THEN ST_Transform(${degrees}, 3857)
    ELSE ST_SetSRID(ST_Transform(${onMap}, ${ENDLESS_MERCATOR}), 3857) END`;
}

/** Follows `FROM … AS t`, and offers `DEGREES`: the geometry in EPSG:4326. */
export function joinDegrees(table: Table): Sql {
  const { first, steps } = toDegrees(table);
  const stages = steps.reduce(
    (rows, step) => sql`SELECT ${step(sql`r.degrees`)} AS degrees FROM (${rows}) AS r OFFSET 0`,
    sql`SELECT ${first} AS degrees OFFSET 0`,
  );
  return sql`CROSS JOIN LATERAL (${stages}) AS place`;
}

export const DEGREES = sql`place.degrees`;
