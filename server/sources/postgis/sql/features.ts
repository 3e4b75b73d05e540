import type { Bounds } from '../../../../workers/common/mercator.js';
import { type FeatureQuery, MAX_ANSWER_BYTES } from '../../../../workers/common/query.js';
import { allOf, anyOf, joined, named, type Sql, sql } from '../../../postgres/sql.js';
import { DEGREES, joinDegrees } from './geometry.js';
import type { Publication } from './publication.js';
import { envelope, search, wrappings } from './search.js';

export interface PageRow {
  matched: string;
  /** Null in a page with no feature, and in one that is too large. */
  feature: string | null;
  isTooLarge: boolean | null;
}

/** FROM and WHERE for the rows that have a place. It offers `t` and `DEGREES`. */
function rowsOf(publication: Publication, ...conditions: Sql[]): Sql {
  const { table } = publication;
  return sql`
    FROM ${table.from} AS t ${joinDegrees(table)}
    WHERE ${allOf([...conditions, hasPlace(publication)])}`;
}

/** Empty geometry has no box. One at NaN or infinity has no finite diagonal, and no form in JSON. */
export function hasPlace({ table }: Publication): Sql {
  return sql`length(diagonal(${named('t', table.geometry.name)}::geometry::box)) < 'Infinity'`;
}

function featureText(publication: Publication, fields?: readonly string[]): Sql {
  return sql`'{"type":"Feature",' || coalesce('"id":' || ${publication.jsonId()} || ',', '')
    || '"properties":' || ${publication.properties(fields).json()}
    || ',"geometry":' || ST_AsGeoJSON(ST_Force2D(${DEGREES}), 9, 0) || '}'`;
}

export function pageQuery(publication: Publication, query: FeatureQuery): Sql {
  const { table } = publication;
  const conditions = [publication.where(query.filter), hasPlace(publication)];
  if (query.bbox) conditions.push(touches(publication, query.bbox));
  const matching = sql`FROM ${table.from} AS t WHERE ${allOf(conditions)}`;
  // Only the rows of the page are made into text, and not those that the offset skips.
  const { columns } = table.relation;
  const readable = [...columns, table.geometry].map(({ name }) => named('t', name));
  return sql`
    SELECT matched, too_large AS "isTooLarge", CASE WHEN NOT too_large THEN feature END AS feature
    FROM (SELECT count(*) AS matched ${matching}) AS counted
    LEFT JOIN (
      SELECT *, sum(octet_length(feature)) OVER () > ${MAX_ANSWER_BYTES} AS too_large FROM (
        SELECT row_number() OVER () AS place, ${featureText(publication, query.fields)} AS feature
        FROM (
          SELECT ${joined(readable)} ${matching}
          ORDER BY ${publication.order()} LIMIT ${query.limit} OFFSET ${query.offset}
        ) AS t ${joinDegrees(table)}
      ) AS written
    ) AS page ON true
    ORDER BY place`;
}

function touches({ table }: Publication, [west, south, east, north]: Bounds): Sql {
  const area: Bounds = [west, south, west > east ? east + 360 : east, north];
  // The hull of a box with no width or height is a line or a point, and so stays valid.
  const tests = wrappings(area).map(
    ({ bounds }) => sql`ST_Intersects(${DEGREES}, ST_ConvexHull(${envelope(bounds, 4326)}))`,
  );
  return sql`${search(table, area)}
    AND (SELECT ${anyOf(tests)} FROM (SELECT) AS once ${joinDegrees(table)})`;
}

/** The id takes the column's type, so that its index is used; one that cannot is a data exception. */
export function featureQuery(
  publication: Publication,
  column: string,
  id: string,
  fields?: readonly string[],
): Sql {
  return sql`
    SELECT ${featureText(publication, fields)} AS feature
    ${rowsOf(publication, publication.where(), sql`${named('t', column)} = ${id}`)}
    ORDER BY ${publication.order()} LIMIT 1`;
}

/** Every row, for a mirror: id as JSON, id in tiles, properties as JSON, WKB and priority. */
export function mirrorQuery(publication: Publication, priority?: string): Sql {
  return sql`
    SELECT ${publication.jsonId()}, ${publication.tileId() ?? sql`NULL`},
      ${publication.properties().json()}, ST_AsBinary(${DEGREES}), ${publication.rankBy(priority)}
    ${rowsOf(publication, publication.where())}
    ORDER BY ${publication.order()}`;
}
