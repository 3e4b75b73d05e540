/**
 * The query for a tile, in stages that each wrap the one before:
 *
 *     found → placed → (thinned) → shaped → ST_AsMVT
 *
 * Each carries the id and the properties along as `c0`, `c1` and so on. `OFFSET 0` keeps the
 * planner from pasting a stage's expressions into the next, which would compute them again.
 */
import type { Selection } from '../../../../workers/common/filter/tree.js';
import type { TileSettings } from '../../../../workers/common/layer.js';
import type { TileAddress } from '../../../../workers/common/mercator.js';
import { joined, named, type Sql, sql, trusted } from '../../../postgres/sql.js';
import { type Frame, frameOf, placedRows } from './place.js';
import type { Publication } from './publication.js';
import { envelope } from './search.js';
import { cellAround, thinned } from './thin.js';
import { valueOf } from './values.js';

/** Its tag and length, its type, and one point. */
const MIN_FEATURE_BYTES = 9;

export interface TilePlan extends TileSettings, TileAddress, Selection {
  layer: string;
  /** Keep at most this many features, spread evenly. */
  keep?: number;
}

export interface TileRow {
  /** Null if the tile is over budget. */
  bytes: Buffer | null;
  size: number;
  features: number;
  vertices: number;
}

export function tileQuery(publication: Publication, plan: TilePlan): Sql {
  const { outputs, geometryName, idName } = outputsOf(publication, plan);
  const carried = trusted(outputs.map((_, i) => `c${i}, `).join(''));
  const selected = outputs.map(({ value }, i) => sql`${value} AS ${trusted(`c${i}`)}, `);
  const renamed = outputs.map(({ name }, i) => sql`${trusted(`c${i}`)} AS ${named(name)}, `);
  const frame = frameOf(plan);
  const budget = plan.z < plan.maxzoom ? plan.maxTileSize : 0;

  const placed = placedRows(publication, plan, joined(selected, ''), carried);
  const rows = plan.keep === undefined ? placed : thinned(placed, carried, plan, frame);
  // So many features cannot fit, so this ends the work early and caps no tile that is sent. The
  // order costs nothing; without it the planner would scan the table, in the hope of stopping soon.
  const tooMany = Math.floor(budget / MIN_FEATURE_BYTES) + 1;
  const enough = budget > 0 ? sql`ORDER BY 0::int LIMIT ${tooMany}` : sql``;
  const shaped = sql`
    SELECT * FROM (SELECT ${carried} ${shapeOf(plan, frame)} AS shape FROM (${rows}) AS r OFFSET 0) AS r
    WHERE shape IS NOT NULL ${enough}`;
  return sql`
    SELECT CASE WHEN length(bytes) <= ${budget || 2 ** 30} THEN bytes END AS bytes,
      length(bytes) AS size, features::int, coalesce(vertices, 0)::float8 AS vertices
    FROM (
      SELECT count(*) AS features, sum(ST_NPoints(tile.${named(geometryName)})) AS vertices,
        ST_AsMVT(tile.*, ${plan.layer}::text, ${plan.extent}::int, ${geometryName}::text, ${idName}::text) AS bytes
      FROM (
        SELECT ${joined(renamed, '')} shape AS ${named(geometryName)} FROM (${shaped}) AS r
        ${trusted(idName ? 'ORDER BY r.c0' : '')}
      ) AS tile
    ) AS encoded`;
}

/** The columns that `ST_AsMVT` gets beside the geometry, the id first. */
function outputsOf(
  publication: Publication,
  { fields }: Selection,
): { outputs: { name: string; value: Sql }[]; geometryName: string; idName: string | null } {
  const properties = publication.properties(fields);
  const unusedName = (name: string): string =>
    properties.plain.some((it) => it.name === name) ? unusedName(`${name}_`) : name;
  const outputs = properties.plain.flatMap(({ name, column }, i) => {
    const [value, text] = Object.values(valueOf(column));
    if (!text) return { name, value };
    // A column has one type, so the other goes by way of an object.
    const object = sql`CASE WHEN ${text} IS NOT NULL THEN jsonb_build_object(${name}::text, ${text}) END`;
    return [
      { name, value },
      { name: unusedName(`mvt_text_${i}`), value: object },
    ];
  });
  const [id, document] = [publication.tileId(), properties.document()];
  const idName = id ? unusedName('mvt_id') : null;
  if (id && idName) outputs.unshift({ name: idName, value: id });
  if (document) outputs.push({ name: unusedName('mvt_document'), value: document });
  return { outputs, geometryName: unusedName('mvt_geometry'), idName };
}

/** The geometry in tile units. A shape too small to draw leaves a mark, so no zoom is blank. */
function shapeOf(plan: TilePlan, { bounds, unit }: Frame): Sql {
  const frame = envelope(bounds, 3857);
  const inTile = (shape: Sql): Sql =>
    sql`ST_AsMVTGeom(${shape}, ${frame}, ${trusted(plan.extent)}, ${trusted(plan.buffer)})`;
  if (plan.z >= plan.maxzoom) return inTile(sql`metres`);

  const radius = trusted(Math.ceil(plan.extent / 2048));
  const markOf = (square: Sql): Sql => sql`CASE ST_Dimension(metres)
    WHEN 2 THEN ST_Reverse(${square}) ELSE ST_BoundingDiagonal(${square}) END`;
  const around = (point: Sql): Sql => sql`ST_Expand(${inTile(point)}, ${radius})`;
  const middle = sql`ST_Centroid(ST_Envelope(metres))`;
  const vertex = sql`ST_GeometryN(ST_Points(metres), 1)`;
  const simplified = sql`ST_Simplify(metres, ${plan.tolerance * unit}, true)`;
  const fillsCell =
    plan.keep === undefined
      ? sql``
      : sql`WHEN span < cell AND cell > 2 * ${radius} AND ST_Dimension(metres) > 0
        THEN ${markOf(cellAround(inTile(middle)))}`;
  // Nothing is simplified out of points, and they are their own marks.
  return sql`CASE
    ${fillsCell}
    WHEN span < ${plan.tolerance}::float8 AND ST_Dimension(metres) > 0 THEN ${markOf(around(middle))}
    ELSE coalesce(${inTile(simplified)}, CASE WHEN metres @ ${frame} THEN ${markOf(around(vertex))} END) END`;
}
