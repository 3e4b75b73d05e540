import type { Selection } from '../../../../workers/common/filter/tree.js';
import {
  HISTOGRAM_BINS,
  MAX_CATEGORIES,
  QUANTILE_STEPS,
} from '../../../../workers/common/query.js';
import { joined, type Sql, sql, trusted } from '../../../postgres/sql.js';
import { hasPlace } from './features.js';
import { DEGREES, joinDegrees } from './geometry.js';
import type { Publication } from './publication.js';

const BINS = trusted(HISTOGRAM_BINS);
const CATEGORIES = trusted(MAX_CATEGORIES);

const each = (count: number, write: (index: Sql) => Sql): Sql =>
  joined(Array.from({ length: count }, (_, index) => write(trusted(index))));

/**
 * From `tally`, which has each distinct value of each field once, with how often it occurs. Some data
 * marks a gap with the largest double, whose range only `numeric` can span.
 */
const NUMBER_STATS = sql`
  SELECT key, min(number), max(number), sum(number * (n / total)) AS mean,
    CASE WHEN min(number) = max(number) THEN ARRAY[sum(n)] ELSE ARRAY[
      ${each(HISTOGRAM_BINS, (bin) => sql`coalesce(sum(n) FILTER (WHERE bin = ${bin}), 0)`)}
    ] END AS histogram,
    ARRAY[${each(
      QUANTILE_STEPS + 1,
      (step) =>
        sql`min(number) FILTER (WHERE so_far * ${trusted(QUANTILE_STEPS)} >= ${step} * total)`,
    )}] AS quantiles
  FROM (
    SELECT key, number, n, sum(n) OVER field AS total, sum(n) OVER (field ORDER BY number) AS so_far,
      least(${BINS} - 1, floor(CASE WHEN greatest(-low, high) < 1e100
        THEN (number - low) * ${BINS} / nullif(high - low, 0)
        ELSE (number::numeric - low::numeric) * ${BINS} / nullif(high::numeric - low::numeric, 0) END)) AS bin
    FROM (
      SELECT *, min(number) OVER field AS low, max(number) OVER field AS high
      FROM (SELECT key, n, value::float8 AS number FROM tally WHERE type = 'number') AS numbers
      WINDOW field AS (PARTITION BY key)
    ) AS ranged
    WINDOW field AS (PARTITION BY key)
  ) AS binned
  GROUP BY key`;

const VALUE_STATS = sql`
  SELECT key, sum(n) AS count, count(*) AS distinct_count,
    CASE WHEN min(type) = max(type) THEN initcap(min(type)) ELSE 'Mixed' END AS type,
    json_agg(json_build_object(
      'value', CASE type WHEN 'string' THEN to_json(value) ELSE value::json END, 'count', n
    ) ORDER BY place)
      FILTER (WHERE place <= ${CATEGORIES}) AS categories
  FROM (
    SELECT *, row_number() OVER (PARTITION BY key ORDER BY n DESC, value) AS place FROM tally
  ) AS ranked
  GROUP BY key`;

/** Gives `stats`, the JSON text of a `Stats`. A table may be estimated from `oneIn` so many pages. */
export function statsQuery(
  publication: Publication,
  { filter, fields }: Selection,
  oneIn = 1,
): Sql {
  const { table } = publication;
  const isEstimate = oneIn > 1;
  const sample = isEstimate ? sql`TABLESAMPLE SYSTEM (${100 / oneIn}) REPEATABLE (0)` : sql``;
  const rows = sql`${table.from} AS t ${sample}`;
  const weight = trusted(oneIn);
  const properties = publication.properties(fields);
  const known = properties.fields(table.documentKeys);
  const has = (kind: number): Sql => sql`bool_or(CASE
    WHEN GeometryType(${DEGREES}) LIKE 'GEOMETRYCOLLECTION%'
    THEN NOT ST_IsEmpty(ST_CollectionExtract(${DEGREES}, ${trusted(kind)}))
    ELSE ST_Dimension(${DEGREES}) = ${trusted(kind - 1)} END)`;
  return sql`
    WITH layer AS (
      SELECT count(*) FILTER (WHERE ${publication.where(filter)}) * ${weight} AS matched,
        ST_Extent(${DEGREES}) AS box, array_remove(ARRAY[
          CASE WHEN ${has(1)} THEN 'point' END,
          CASE WHEN ${has(2)} THEN 'line' END,
          CASE WHEN ${has(3)} THEN 'polygon' END], NULL) AS kinds
      FROM ${rows} ${joinDegrees(table)}
      WHERE ${publication.where()} AND ${hasPlace(publication)}
    ), tally AS (
      SELECT pair.key COLLATE "C", pair.type COLLATE "C", pair.value COLLATE "C",
        count(*)::float8 * ${weight} AS n
      FROM ${rows}, LATERAL (${properties.pairs()}) AS pair
      WHERE ${publication.where(filter)} AND ${hasPlace(publication)} AND pair.value IS NOT NULL
      GROUP BY 1, 2, 3
    ), fields AS (
      SELECT place, key, json_strip_nulls(json_build_object(
        'name', key, 'type', coalesce(v.type, known.type),
        'count', coalesce(count, 0), 'distinct', coalesce(distinct_count, 0),
        'min', min, 'max', max, 'mean', mean, 'histogram', histogram, 'quantiles', quantiles,
        'categories', CASE WHEN v.type = 'Number' AND distinct_count > ${CATEGORIES} THEN NULL
          ELSE coalesce(categories, '[]') END)) AS field
      FROM unnest(${known.map(({ name }) => name)}::text[], ${known.map(({ type }) => type)}::text[])
        WITH ORDINALITY AS known(key, type, place)
      FULL JOIN (${VALUE_STATS}) AS v USING (key)
      LEFT JOIN (${NUMBER_STATS}) AS n USING (key)
    )
    SELECT json_build_object(
      ${trusted(isEstimate ? `'estimated', true,` : '')} 'featureCount', matched,
      'bounds', CASE WHEN box IS NULL THEN NULL
        WHEN ST_XMin(box) < -180 OR ST_XMax(box) > 180 THEN ARRAY[-180, ST_YMin(box), 180, ST_YMax(box)]
        ELSE ARRAY[ST_XMin(box), ST_YMin(box), ST_XMax(box), ST_YMax(box)] END,
      'kinds', kinds,
      'fields', (SELECT coalesce(json_agg(field ORDER BY place, key), '[]') FROM fields)
    )::text AS stats
    FROM layer`;
}
