/** How a column's values become properties. Tiles, features, filters and mirrors all agree by it. */
import type { FieldType } from '../../../../workers/common/layer.js';
import { named, type Sql, sql, trusted } from '../../../postgres/sql.js';
import type { Column } from '../relation.js';
import type { Comparable, Typed } from './filter.js';

export const MAX_SAFE = trusted(Number.MAX_SAFE_INTEGER);

export function fieldTypeOf({ type }: Column): FieldType {
  if (/^(int[248]|float[48]|numeric)$/.test(type)) return 'Number';
  return type === 'bool' ? 'Boolean' : 'String';
}

export function valueOf(column: Column): Typed {
  const value = named('t', column.name);
  switch (column.type) {
    case 'bool':
      return { boolean: sql`${value}::boolean` };
    case 'int2':
    case 'int4':
      return { number: sql`${value}::int4` };
    case 'int8': {
      const isSafe = sql`${value} BETWEEN -${MAX_SAFE} AND ${MAX_SAFE}`;
      return {
        number: sql`CASE WHEN ${isSafe} THEN ${value}::int8 END`,
        string: sql`CASE WHEN NOT ${isSafe} THEN ${value}::text END`,
      };
    }
    case 'float4':
      // Widened directly, 0.1 would become 0.10000000149.
      return { number: ifFinite(value, sql`${value}::text::float8`) };
    case 'float8':
    case 'numeric':
      return { number: ifFinite(value, sql`${value}::float8`) };
    case 'timestamptz':
      return {
        string: sql`((${value} AT TIME ZONE 'UTC')::text || CASE WHEN isfinite(${value}) THEN '+00' ELSE '' END)`,
      };
    default:
      return { string: sql`${value}::text` };
  }
}

/** As `valueOf`, but with the bare column where that lets its index serve a filter. */
export function operandOf(column: Column): Comparable {
  const [value, bare] = [valueOf(column), named('t', column.name)];
  if (column.type === 'int8') return { ...value, number: bare };
  if (column.type === 'timestamp') return { ...value, instant: sql`(${bare} AT TIME ZONE 'UTC')` };
  return column.type === 'timestamptz' ? { ...value, instant: bare } : value;
}

/** JSON has no NaN or infinity. Unlike any other number, they do not cancel themselves. */
function ifFinite(value: Sql, result: Sql): Sql {
  return sql`CASE WHEN ${value} - ${value} = 0 THEN ${result} END`;
}

/** A key of a `jsonb` object. As in `ST_AsMVT`, a nested value counts as missing. */
export function memberOf(document: Sql, name: string): Typed {
  const key = sql`${name}::text`;
  const as = (type: string, cast: string): Sql =>
    sql`CASE jsonb_typeof(${document} -> ${key}) WHEN ${trusted(`'${type}'`)}
      THEN (${document} ->> ${key})::${trusted(cast)} END`;
  return {
    string: as('string', 'text'),
    number: as('number', 'float8'),
    boolean: as('boolean', 'boolean'),
  };
}
