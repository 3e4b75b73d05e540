import {
  type Bounds,
  boxToBounds,
  MAX_LATITUDE,
  tileBox,
} from '../../../../workers/common/mercator.js';
import { anyOf, type Sql, sql, trusted } from '../../../postgres/sql.js';
import { EQUATOR_METRES, mayHoldCollections, toMercator } from './geometry.js';
import type { Publication } from './publication.js';
import { envelope, search, wrappings } from './search.js';
import type { TilePlan } from './tile.js';

/** Points, lines and polygons. */
const KINDS = 3;

/** A tile's place in metres. */
export interface Frame {
  bounds: Bounds;
  buffered: Bounds;
  /** The size of a tile unit. */
  unit: number;
}

export function frameOf({ z, x, y, extent, buffer }: TilePlan): Frame {
  const side = EQUATOR_METRES / 2 ** z;
  const unit = side / extent;
  const [west, north] = [x * side - EQUATOR_METRES / 2, EQUATOR_METRES / 2 - y * side];
  const widened = (by: number): Bounds => [
    west - by,
    north - side - by,
    west + side + by,
    north + by,
  ];
  return { bounds: widened(0), buffered: widened(buffer * unit), unit };
}

/** The buffered tile in degrees. What lies beyond the map's edge is drawn on it. */
function areaOf(plan: TilePlan): Bounds {
  const [west, south, east, north] = boxToBounds(tileBox(plan, plan.buffer / plan.extent));
  const toPole = (latitude: number): number =>
    Math.abs(latitude) > MAX_LATITUDE - 1e-9 ? Math.sign(latitude) * 90 : latitude;
  return [west, toPole(south), east, toPole(north)];
}

/**
 * Gives `metres`, and its `span` in tile units, for the rows near the tile. An ordinary row comes
 * once, as part 0. A collection, or a row that the tile sees round the globe, has a part for each
 * kind of geometry in each copy of the world.
 */
export function placedRows(
  publication: Publication,
  plan: TilePlan,
  selected: Sql,
  carried: Sql,
): Sql {
  const { table } = publication;
  const { buffered, unit } = frameOf(plan);
  const area = areaOf(plan);
  const { first, steps } = toMercator(table);
  const found = steps.reduce(
    (rows, step) =>
      sql`SELECT ${carried} ${step(sql`whole`)} AS whole FROM (${rows}) AS r OFFSET 0`,
    sql`
      SELECT ${selected} ${first} AS whole FROM ${table.from} AS t
      WHERE ${search(table, area)} AND ${publication.where(plan.filter)} OFFSET 0`,
  );

  const shifts = wrappings(area).map(({ shift }) => (shift / 360) * EQUATOR_METRES);
  const [minX, minY, maxX, maxY] = buffered;
  const isSplit = shifts
    .slice(1)
    .map((shift) => sql`whole && ${envelope([minX + shift, minY, maxX + shift, maxY], 3857)}`);
  if (mayHoldCollections(table.geometry)) {
    isSplit.push(sql`GeometryType(whole) IN ('GEOMETRYCOLLECTION', 'GEOMETRYCOLLECTIONM')`);
  }
  const lastPart = sql`CASE WHEN ${anyOf(isSplit)} THEN ${trusted(shifts.length * KINDS)} ELSE 0 END`;
  const counted = sql`SELECT *, ${lastPart} AS last_part FROM (${found}) AS r OFFSET 0`;
  const parts = sql`SELECT *, generate_series(least(last_part, 1), last_part) AS part FROM (${counted}) AS r`;
  const shift = sql`(${shifts}::float8[])[(part - 1) / ${trusted(KINDS)} + 1]`;
  const placed = sql`
    SELECT ${carried} CASE part WHEN 0 THEN whole ELSE ST_Affine(
      ST_CollectionExtract(whole, part % ${trusted(KINDS)} + 1), 1, 0, 0, 0, 1, 0, 0, 0, 1, -${shift}, 0, 0
    ) END AS metres FROM (${parts}) AS r`;
  return sql`SELECT *, length(diagonal(metres::box)) / ${unit}::float8 AS span FROM (${placed}) AS r`;
}
