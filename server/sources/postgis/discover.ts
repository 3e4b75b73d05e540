/** Reads the system catalogs. Nothing here touches a user's table, so no lock can hold it up. */
import { STATE_SCHEMA } from '../../live/postgres/schema.js';
import { named, type Sql, sql, trusted } from '../../postgres/sql.js';
import type { Relation } from './relation.js';

export interface FoundRelation extends Relation {
  oid: string;
  /** The tables that it is a partition of or inherits from, however far up. */
  ancestors: string[];
  isInExtension: boolean;
}

/** A function that follows Martin's contract. */
export interface FoundFunction {
  schema: string;
  name: string;
  queryType: 'json' | 'jsonb' | null;
  comment: string | null;
}

export interface Contents {
  relations: FoundRelation[];
  functions: FoundFunction[];
}

export interface Installation {
  /** The schema that holds PostGIS, if it is installed. */
  postgisSchema: string | null;
  searchPath: string[];
  caseCollation: string;
}

export const INSTALLATION = sql`
  SELECT
    (SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace
     WHERE extname = 'postgis') AS "postgisSchema",
    current_schemas(false)::text[] AS "searchPath",
    coalesce(
      (SELECT collname FROM pg_collation
       WHERE collname = 'und-x-icu' AND getdatabaseencoding() = 'UTF8' LIMIT 1),
      'default') AS "caseCollation"`;

/** Every domain, with the type and modifier at the bottom of it. */
const DOMAINS = trusted(`
  WITH RECURSIVE chain AS (
    SELECT oid, typbasetype AS base, typtypmod AS modifier FROM pg_type WHERE typtype = 'd'
    UNION ALL
    SELECT chain.oid, typbasetype, greatest(modifier, typtypmod)
    FROM chain JOIN pg_type t ON t.oid = base AND typtype = 'd'
  ), domains AS (
    SELECT chain.* FROM chain JOIN pg_type t ON t.oid = base AND typtype <> 'd'
  )`);

const USABLE_SCHEMA = sql`
  n.nspname !~ '^pg_' AND n.nspname NOT IN ('information_schema', ${STATE_SCHEMA})
  AND has_schema_privilege(n.oid, 'USAGE')`;

/** Gives `columns` and `geometries` from rows of (name, type_id, modifier, place, is_indexed). */
function describeColumns(attributes: Sql, postgis: string): Sql {
  return sql`
    SELECT
      coalesce(json_agg(json_build_object('name', name, 'type', typname) ORDER BY place)
        FILTER (WHERE typname NOT IN ('geometry', 'geography', 'raster')), '[]') AS columns,
      coalesce(json_agg(json_build_object(
        'name', name,
        'isGeography', typname = 'geography',
        'shape', ${named(postgis)}.postgis_typmod_type(full_modifier),
        'srid', ${named(postgis)}.postgis_typmod_srid(full_modifier),
        'isIndexed', is_indexed) ORDER BY place)
        FILTER (WHERE typname IN ('geometry', 'geography')), '[]') AS geometries
    FROM (${attributes}) AS attribute
    LEFT JOIN domains ON domains.oid = type_id
    JOIN pg_type t ON t.oid = coalesce(base, type_id),
    greatest(attribute.modifier, domains.modifier) AS full_modifier`;
}

/** Gives a `FoundRelation` for everything readable that has geometry. */
export function relationsQuery(postgis: string): Sql {
  const attributes = sql`
    SELECT attname AS name, atttypid AS type_id, atttypmod AS modifier, attnum AS place,
      EXISTS (
        SELECT FROM pg_index JOIN pg_opclass o ON o.oid = indclass[array_position(indkey::int2[], attnum)]
        WHERE indrelid = c.oid AND indisvalid AND opcname ~ '_geometry_.*2d$|_geography_'
      ) AS is_indexed
    FROM pg_attribute
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
      AND has_column_privilege(c.oid, attnum, 'SELECT')`;
  return sql`
    ${DOMAINS}, spatial_types AS (
      SELECT oid FROM pg_type WHERE typname IN ('geometry', 'geography')
    )
    SELECT c.oid::text, nspname AS schema, relname AS name, columns, geometries,
      CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialised' WHEN 'f' THEN 'foreign'
        ELSE 'table' END AS kind,
      ARRAY(
        SELECT attname::text FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid
        WHERE conrelid = c.oid AND contype = 'p' AND attnum = ANY (conkey)
        ORDER BY array_position(conkey, attnum)) AS key,
      obj_description(c.oid, 'pg_class') AS comment,
      ARRAY(
        WITH RECURSIVE above(oid) AS (
          SELECT c.oid UNION SELECT inhparent FROM pg_inherits JOIN above ON inhrelid = above.oid
        ) SELECT oid::text FROM above) AS ancestors,
      EXISTS (SELECT FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e') AS "isInExtension"
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = relnamespace,
    LATERAL (${describeColumns(attributes, postgis)}) AS described
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND ${USABLE_SCHEMA}
      AND c.oid = ANY (ARRAY(
        SELECT attrelid FROM pg_attribute WHERE atttypid IN (
          TABLE spatial_types UNION SELECT oid FROM domains WHERE base IN (TABLE spatial_types))))
      AND json_array_length(geometries) > 0
    ORDER BY nspname, relname`;
}

/** Gives `columns` and `geometries` for the fields of a query's result. */
export function resultColumnsQuery(
  fields: { name: string; dataTypeID: number; dataTypeModifier: number }[],
  postgis: string,
): Sql {
  const attributes = sql`
    SELECT *, false AS is_indexed FROM unnest(
      ${fields.map((field) => field.name)}::text[],
      ${fields.map((field) => field.dataTypeID)}::oid[],
      ${fields.map((field) => field.dataTypeModifier)}::int[]
    ) WITH ORDINALITY AS field(name, type_id, modifier, place)`;
  return sql`${DOMAINS} ${describeColumns(attributes, postgis)}`;
}

/** Gives a `FoundFunction` for each name. Of overloads, one that takes the query is preferred. */
export const FUNCTIONS = sql`
  SELECT DISTINCT ON (nspname, proname) nspname AS schema, proname AS name,
    proargtypes[3]::regtype::text AS "queryType", obj_description(p.oid, 'pg_proc') AS comment
  FROM pg_proc p
  JOIN pg_namespace n ON n.oid = pronamespace,
  LATERAL (
    SELECT
      string_agg(lower(name), ',' ORDER BY place) FILTER (WHERE coalesce(mode, 'i') = 'i') AS inputs,
      string_agg(type::regtype::text, ',' ORDER BY place) FILTER (WHERE mode <> 'i') AS outputs
    FROM unnest(proargnames, proargmodes, proallargtypes) WITH ORDINALITY AS a(name, mode, type, place)
  ) AS arguments
  WHERE prokind = 'f' AND prorettype IN ('bytea'::regtype, 'record'::regtype) AND pronargs IN (3, 4)
    AND oidvectortypes(proargtypes) ~ '^integer, integer, integer(, jsonb?)?$'
    AND inputs ~ '^(z|zoom),x,y(,|$)'
    AND coalesce(outputs, prorettype::regtype::text) IN ('bytea', 'bytea,text')
    AND ${USABLE_SCHEMA} AND has_function_privilege(p.oid, 'EXECUTE')
  ORDER BY nspname, proname, pronargs DESC, p.oid`;
