import type { SourceSettings } from './source-schema.js';

type Key = keyof SourceSettings;

export function isPostgresUrl(input: string | undefined): boolean {
  return /^postgres(ql)?:\/\//i.test(input ?? '');
}

/** What is wrong with a source's PostGIS settings, if anything. None may be silently ignored. */
export function faultOfPostgisSettings(source: SourceSettings): string | undefined {
  const given = (...keys: Key[]): Key[] =>
    keys.filter((key) => source[key] !== undefined && source[key] !== false);

  if (!isPostgresUrl(source.input)) {
    const [stray] = given('sql', 'function', 'ttl', 'notify', 'mirror', 'refresh');
    return stray && `${stray} needs a postgresql:// input`;
  }
  if (given('table', 'sql', 'function').length > 1) return 'takes one of table, sql and function';
  const [shaping] = given('fields', 'filter', 'tile_fields', 'id', 'geometry', 'mirror');
  if (source.function !== undefined && shaping) {
    return `${shaping} does not go with function, whose tiles are passed on as they are`;
  }
  const [inMemory] = given('cluster', 'priority', 'refresh');
  if (inMemory && !source.mirror) return `${inMemory} needs mirror: true`;
  if (source.mirror && source.ttl !== undefined) return 'a mirror takes refresh, not ttl';
  if (source.notify === true && given('sql', 'function').length > 0) {
    return 'notify must list the tables that the sql or function reads';
  }
  return undefined;
}
