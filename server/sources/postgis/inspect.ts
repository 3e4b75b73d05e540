/** Learns from a table's rows what its definition leaves open. */
import { UserError } from '../../../workers/common/errors.js';
import { isTimeout } from '../../../workers/common/postgres/errors.js';
import { joined, named, type Sql, sql, trusted } from '../../postgres/sql.js';
import type { Postgis } from './connection.js';
import { resultColumnsQuery } from './discover.js';
import type { Crs, DocumentKey, GeometryColumn, Relation, Table } from './relation.js';
import { objectIn } from './sql/properties.js';

const SAMPLED_ROWS = 1000;
const SAMPLED_KEYS = 1000;
const SAMPLE_TIMEOUT_MS = 2000;

/** The line breaks keep a comment at the query's end from swallowing the bracket. */
export function fromQuery(text: string): Sql {
  return trusted(`(\n${text.replace(/[\s;]+$/, '')}\n)`);
}

export async function describeQuery(postgis: Postgis, from: Sql): Promise<Relation> {
  const { prelude, installation, database } = postgis;
  const query = sql`SELECT * FROM ${from} AS t LIMIT 0`;
  const { fields } = await database.read(query, postgis.chore(), { prelude });
  const twice = fields.find(({ name }, i) => fields.findIndex((it) => it.name === name) < i);
  if (twice) throw new UserError(`the query has two columns named "${twice.name}"`);
  const [described] = await postgis.rows<Pick<Relation, 'columns' | 'geometries'>>(
    resultColumnsQuery(fields, installation.postgisSchema!),
  );
  return { schema: '', name: '', kind: 'query', key: [], comment: null, ...described };
}

/** Whether `inspect` reads rows, and so may find something else another time. */
export function dependsOnRows(relation: Relation, geometry: GeometryColumn): boolean {
  return geometry.srid === 0 || relation.columns.some(({ type }) => type === 'jsonb');
}

/** `assumedCrs` is for geometry that has no SRID. */
export async function inspect(
  postgis: Postgis,
  found: Pick<Table, 'from' | 'relation' | 'geometry'>,
  assumedCrs: string | undefined,
): Promise<Table> {
  const { from, relation, geometry } = found;
  const crs = await findCrs(postgis, from, geometry, assumedCrs);
  if (!geometry.isGeography && crs.srid !== 4326 && crs.srid !== 3857) {
    crs.domain = await postgis.domainOf(crs.srid);
  }
  const documentKeys = await sampleKeys(postgis, from, relation);
  return { ...found, crs, documentKeys, caseCollation: postgis.installation.caseCollation };
}

async function findCrs(
  postgis: Postgis,
  from: Sql,
  geometry: GeometryColumn,
  assumed: string | undefined,
): Promise<Crs> {
  if (geometry.srid !== 0) return { srid: geometry.srid, relation: 'carried' };
  const srid = sql`ST_SRID(${named('t', geometry.name)})`;
  const sridOfOne = async (condition: Sql): Promise<number | undefined> => {
    const query = sql`SELECT ${srid} AS srid FROM ${from} AS t WHERE ${srid} ${condition} LIMIT 1`;
    return (await sample<{ srid: number }>(postgis, query))[0]?.srid;
  };
  const first = await sridOfOne(sql`IS NOT NULL`);
  if (geometry.isGeography) return { srid: first ?? 4326, relation: 'carried' };
  const other = first === undefined ? undefined : await sridOfOne(sql`<> ${first}`);
  if (first === undefined || other !== undefined) {
    if (first !== 0 && other !== 0) return { srid: 4326, relation: 'varies' };
    throw new UserError('some rows have an SRID and some have none; set it with ST_SetSRID');
  }
  if (first !== 0) return { srid: first, relation: 'carried' };

  const code = /^(?:[a-z]+:)?(\d{1,6})$/i.exec(assumed ?? '')?.[1];
  if (code) return { srid: Number(code), relation: 'assigned' };
  throw new UserError(
    'its geometry has no SRID; set one with UpdateGeometrySRID, or give a crs such as EPSG:4326',
  );
}

function sampleKeys(postgis: Postgis, from: Sql, { columns }: Relation): Promise<DocumentKey[]> {
  const samples = columns
    .filter(({ type }) => type === 'jsonb')
    .map(
      (column) => sql`
        SELECT DISTINCT ${column.name}::text AS "column", key, jsonb_typeof(value) AS type
        FROM (SELECT ${objectIn(column)} AS object FROM ${from} AS t LIMIT ${SAMPLED_ROWS}) AS sample,
          jsonb_each(object)
        WHERE jsonb_typeof(value) IN ('string', 'number', 'boolean')`,
    );
  if (samples.length === 0) return Promise.resolve([]);
  const query = sql`${joined(samples, ' UNION ALL ')} ORDER BY 1, 2, 3 LIMIT ${SAMPLED_KEYS}`;
  return sample(postgis, query);
}

/** Gives no rows if they take too long, as those of a huge table or a slow view may. */
async function sample<Row extends object>(postgis: Postgis, query: Sql): Promise<Row[]> {
  try {
    return await postgis.rows<Row>(query, undefined, { timeoutMs: SAMPLE_TIMEOUT_MS });
  } catch (error) {
    if (isTimeout(error)) return [];
    throw error;
  }
}
