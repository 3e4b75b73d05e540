import { UserError } from '../../../../workers/common/errors.js';
import { describeUnknownField, fieldsIn } from '../../../../workers/common/filter/fields.js';
import type { Filter } from '../../../../workers/common/filter/tree.js';
import type { Field } from '../../../../workers/common/layer.js';
import type { SourceSettings } from '../../../config/source-schema.js';
import { allOf, joined, named, type Sql, sql } from '../../../postgres/sql.js';
import type { Column, Table } from '../relation.js';
import { filterSql } from './filter.js';
import { Properties, type Property } from './properties.js';
import { fieldTypeOf, MAX_SAFE, valueOf } from './values.js';

type Limits = Pick<SourceSettings, 'fields' | 'tile_fields' | 'id' | 'priority'>;

/** What a source publishes of a table. Every query takes its rows and properties from here. */
export class Publication {
  readonly fields: Field[];
  readonly idColumn: Column | undefined;
  /** An id that is not a number travels as a property, whatever `fields` says. */
  private readonly idProperty: Property | undefined;
  private readonly all: Properties;
  private readonly published: Properties;

  constructor(
    readonly table: Table,
    limits: Limits,
    private readonly ownFilter?: Filter,
  ) {
    const { columns } = table.relation;
    this.all = Properties.of(columns);
    const filtered = ownFilter ? fieldsIn(ownFilter).map(({ name }) => name) : [];
    for (const name of [limits.fields, limits.tile_fields, limits.priority, filtered].flat()) {
      if (name !== undefined && !this.all.has(name)) throw this.unknown(name);
    }
    const chosen = this.all.only(limits.fields, { takesDocuments: true });
    const column = (this.idColumn = this.findId(limits.id, chosen));
    if (column && fieldTypeOf(column) !== 'Number') {
      const isTaken = column.name !== 'id' && chosen.plain.some(({ name }) => name === 'id');
      this.idProperty = { name: isTaken ? '_id' : 'id', column };
    }
    this.published = chosen.with(this.idProperty);
    this.fields = this.published.fields(table.documentKeys);
  }

  /** Whether a name outside `fields` may be a property of some row. */
  get isOpen(): boolean {
    return this.published.isOpen;
  }

  get idFields(): string[] {
    return this.idProperty ? [this.idProperty.name] : [];
  }

  /** Any column or key as a number, published or not. It is for ranking, and must not be shown. */
  rankBy(name: string | undefined): Sql {
    const number = name === undefined ? undefined : this.all.operand(name).number;
    return sql`(${number ?? sql`NULL`})::float8`;
  }

  properties(names?: readonly string[]): Properties {
    return this.published.only(names).with(this.idProperty);
  }

  /** The source's own filter, which may use any column, and a request's, which may not. */
  where(filter?: Filter): Sql {
    const conditions = [sql`${named('t', this.table.geometry.name)} IS NOT NULL`];
    if (this.ownFilter) conditions.push(this.condition(this.ownFilter, this.all));
    if (filter) conditions.push(this.condition(filter, this.published));
    return allOf(conditions);
  }

  /** The id in tiles, a `bigint`. Text has a hash in its place, which is enough for hover effects. */
  tileId(): Sql | undefined {
    if (!this.idColumn) return undefined;
    const id = named('t', this.idColumn.name);
    if (this.idProperty) return sql`(hashtextextended(${id}::text COLLATE "C", 0) & ${MAX_SAFE})`;
    return sql`CASE WHEN ${id} BETWEEN 0 AND ${MAX_SAFE} THEN
      CASE WHEN ${id} = ${id}::int8 THEN ${id}::int8 END END`;
  }

  /** The id as JSON text, or NULL. */
  jsonId(): Sql {
    const values = this.idColumn ? Object.values(valueOf(this.idColumn)) : [];
    const texts = values.map((value) => sql`to_json(${value})::text`);
    return sql`coalesce(${joined([...texts, sql`NULL::text`])})`;
  }

  /** For ORDER BY: the same for the same data, on every replica and in every plan. */
  order(): Sql {
    const { relation, geometry } = this.table;
    const isReadable = (name: string): boolean => relation.columns.some((it) => it.name === name);
    if (relation.key.length > 0 && relation.key.every(isReadable)) {
      return joined(relation.key.map((name) => named('t', name)));
    }
    const id = this.idColumn ? [named('t', this.idColumn.name)] : [];
    const text = sql`${this.published.json()} COLLATE "C"`;
    return joined([...id, sql`${named('t', geometry.name)}::geometry`, text]);
  }

  private condition(filter: Filter, properties: Properties): Sql {
    return filterSql(filter, {
      field: (name) => properties.operand(name),
      caseCollation: named(this.table.caseCollation),
    });
  }

  private findId(given: string | undefined, chosen: Properties): Column | undefined {
    const { columns, key } = this.table.relation;
    const name = given ?? (key.length === 1 ? key[0] : undefined);
    const column = columns.find((it) => it.name === name && it.type !== 'jsonb');
    if (given !== undefined && !column) throw this.unknown(given);
    // A key such as an e-mail address must not slip past `fields` just for being the key.
    const isHidden = column && fieldTypeOf(column) !== 'Number' && !chosen.has(column.name);
    return isHidden && given === undefined ? undefined : column;
  }

  private unknown(name: string): UserError {
    const known = new Set(this.table.relation.columns.map((column) => column.name));
    return new UserError(describeUnknownField(name, known));
  }
}
