import { type Sql, sql, trusted } from '../../../postgres/sql.js';
import type { Frame } from './place.js';
import { envelope } from './search.js';
import type { TilePlan } from './tile.js';

/** A mark stands for its whole cell, but grows no larger than this share of the tile. */
const MAX_CELL_SHARE = 1 / 64;

/**
 * Keeps one row in each cell of the finest grid that `plan.keep` allows, and every shape larger
 * than a cell; so dense places lose rows first, and a lone feature stays.
 *
 * One sort ranks the rows for all grids at once. In Z-order, the highest digit in which a row's
 * place differs from the place before it names the largest cell that the row is the first in.
 */
export function thinned(rows: Sql, carried: Sql, plan: TilePlan, frame: Frame): Sql {
  const { bounds, buffered, unit } = frame;
  const maxCell = 2 ** Math.floor(Math.log2(plan.extent * MAX_CELL_SHARE));
  // The grid covers the buffer too, or a row out there could stand for a cell inside.
  const margin = Math.ceil(plan.buffer / maxCell) * maxCell;
  const last = trusted(plan.extent + 2 * margin);
  // Binary digits read as hexadecimal ones leave room to weave x and y together.
  const spread = (offset: Sql): Sql => sql`('x' ||
    greatest(0, least(${last}, ${offset} / ${unit}::float8 + ${trusted(margin)}))::int::bit(16)::text
  )::bit(64)::int8`;
  const x = spread(sql`((center(metres::box))[0] - ${bounds[0]}::float8)`);
  const y = spread(sql`(${bounds[3]}::float8 - (center(metres::box))[1])`);
  const located = sql`
    SELECT ${carried} metres, span, ${x} + 2 * ${y} AS place FROM (${rows}) AS r
    WHERE metres && ${envelope(buffered, 3857)}`;
  const ranked = sql`
    SELECT *, greatest(
      length(ltrim(to_hex(place # lag(place, 1, -1::int8) OVER z_order), '0')),
      ceil(ln(greatest(span, 1)) / ln(2))::int
    ) AS rank
    FROM (${located}) AS r
    WINDOW z_order AS (ORDER BY place, span DESC, ${carried} metres)`;
  const kept = sql`
    SELECT * FROM (${ranked}) AS r
    ORDER BY rank DESC, span DESC, hashint8(place) LIMIT ${plan.keep}`;
  const celled = sql`
    SELECT ${carried} metres, span, CASE WHEN count(*) OVER () < ${plan.keep} THEN 0
      ELSE least(1 << min(rank) OVER (), ${trusted(maxCell)}) END AS cell
    FROM (${kept}) AS r`;
  // A row too large for any tile would otherwise keep all the others out with it.
  return sql`
    SELECT * FROM (${celled}) AS r
    WHERE octet_length(ROW(${carried} 0)::text) < ${plan.maxTileSize}::int8`;
}

/** The square of side `cell` that holds a point in tile units. */
export function cellAround(point: Sql): Sql {
  // Half a unit short of the cells' middles, so that no whole point lies as near to two of them.
  const origin = sql`(cell - 1) / 2.0::float8`;
  const snapped = sql`ST_SnapToGrid(${point}, ${origin}, ${origin}, cell, cell)`;
  return sql`ST_Expand(ST_Translate(${snapped}, 0.5, 0.5), cell / 2)`;
}
