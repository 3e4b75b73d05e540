import { type Sql, sql } from '../../../postgres/sql.js';

const OFFSET = String.raw`(Z|[+-](0\d|1[0-5])(:?[0-5]\d)?)`;
const DAY = String.raw`(?!0000)\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])`;
const TIME = String.raw`([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,9})?`;

/**
 * Text as a `timestamptz`, or NULL if it is no timestamp. One with no offset is in UTC. The days are
 * added afterwards, as a cast of February 30 would fail the whole query.
 */
export function instantOf(given: Sql): Sql {
  const text = sql`(${given} COLLATE "C")`;
  const zone = sql`CASE WHEN substr(${text}, 20) ~ '[Z+-]' THEN '' ELSE 'Z' END`;
  return sql`CASE WHEN ${text} ~ ${`^${DAY}[T ]${TIME}${OFFSET}?$`} THEN
    (left(${text}, 8) || '01' || substr(${text}, 11) || ${zone})::timestamptz
      + (substr(${text}, 9, 2)::int - 1) * interval '24 hours' END`;
}

/** Text in which timestamps, however they are written, sort by time. Other text stays as it is. */
export function sortableByTime(text: Sql): Sql {
  const utc = sql`to_json(${instantOf(text)} AT TIME ZONE 'UTC') #>> '{}'`;
  return sql`coalesce((${utc}) COLLATE "C", ${text} COLLATE "C")`;
}
