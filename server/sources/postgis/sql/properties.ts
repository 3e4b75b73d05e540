import type { Field, FieldType } from '../../../../workers/common/layer.js';
import { joined, named, type Sql, sql } from '../../../postgres/sql.js';
import type { Column, DocumentKey } from '../relation.js';
import type { Comparable } from './filter.js';
import { fieldTypeOf, memberOf, operandOf, valueOf } from './values.js';

/** A column under the name that it is published by. */
export interface Property {
  name: string;
  column: Column;
}

/** A `jsonb` column, whose keys are properties: all of them, or just `keys`. */
interface Document {
  name: string;
  keys?: readonly string[];
}

const FIELD_TYPES = { string: 'String', number: 'Number', boolean: 'Boolean' } as const;

/** A set of properties. Narrowing it is the only way to get another, so a limit cannot be undone. */
export class Properties {
  private constructor(
    readonly plain: readonly Property[],
    private readonly documents: readonly Document[],
    /** Names that no key of a document may take, whether or not their columns are published. */
    private readonly taken: readonly string[],
  ) {}

  static of(columns: readonly Column[]): Properties {
    const plain = columns.filter(({ type }) => type !== 'jsonb');
    return new Properties(
      plain.map((column) => ({ name: column.name, column })),
      columns.filter(({ type }) => type === 'jsonb').map(({ name }) => ({ name })),
      plain.map(({ name }) => name),
    );
  }

  /** Whether any name may turn out to be a property. */
  get isOpen(): boolean {
    return this.documents.some(({ keys }) => !keys);
  }

  has(name: string): boolean {
    return this.plain.some((it) => it.name === name) || this.holding(name).length > 0;
  }

  /** With `takesDocuments`, the name of a `jsonb` column stands for all its keys. */
  only(names: readonly string[] | undefined, { takesDocuments = false } = {}): Properties {
    if (!names) return this;
    const isDocument = (name: string): boolean =>
      takesDocuments && names.includes(name) && this.documents.some((it) => it.name === name);
    // PostgreSQL refuses a NUL in text, and no key holds one.
    const wanted = names.filter(
      (name) => !this.taken.includes(name) && !isDocument(name) && !name.includes('\0'),
    );
    const documents = this.documents
      .map(({ name, keys }) =>
        isDocument(name)
          ? { name, keys }
          : { name, keys: wanted.filter((key) => keys?.includes(key) ?? true) },
      )
      .filter(({ keys }) => keys?.length !== 0);
    const plain = this.plain.filter(({ name }) => names.includes(name));
    return new Properties(plain, documents, this.taken);
  }

  with(property: Property | undefined): Properties {
    if (!property || this.plain.some(({ name }) => name === property.name)) return this;
    return new Properties([...this.plain, property], this.documents, [
      ...this.taken,
      property.name,
    ]);
  }

  /** The columns, the keys that were named, and of other keys those in a sample. */
  fields(sample: readonly DocumentKey[]): Field[] {
    const types = new Map<string, FieldType>(
      this.plain.map(({ name, column }) => [name, fieldTypeOf(column)]),
    );
    for (const { column, key, type } of sample) {
      if (!this.holding(key).some(({ name }) => name === column)) continue;
      const isMixed = (types.get(key) ?? FIELD_TYPES[type]) !== FIELD_TYPES[type];
      types.set(key, isMixed ? 'Mixed' : FIELD_TYPES[type]);
    }
    for (const key of this.documents.flatMap(({ keys }) => keys ?? [])) {
      if (!types.has(key)) types.set(key, 'Mixed');
    }
    return Array.from(types, ([name, type]) => ({ name, type }));
  }

  /** For a filter. */
  operand(name: string): Comparable {
    const property = this.plain.find((it) => it.name === name);
    if (property) return operandOf(property.column);
    const objects = this.holding(name).map(objectIn);
    return objects.length > 0 ? memberOf(merged(objects), name) : {};
  }

  /** One `jsonb` object with the published keys of all documents, if there are any. */
  document(): Sql | undefined {
    if (this.documents.length === 0) return undefined;
    const taken = sql`${this.taken}::text[]`;
    return merged(
      this.documents.map((document) => {
        const [column, object] = [named('t', document.name), objectIn(document)];
        return document.keys
          ? sql`(SELECT jsonb_object_agg(key, value) FROM jsonb_each(${object})
              WHERE key = ANY (${document.keys.filter((key) => !this.taken.includes(key))}::text[]))`
          : sql`CASE WHEN ${column} ?| ${taken} THEN ${object} - ${taken} ELSE ${object} END`;
      }),
    );
  }

  /** The text of a JSON object. */
  json(): Sql {
    const members = this.plain.map(({ name, column }) => {
      const texts = Object.values(valueOf(column)).map((value) => sql`to_json(${value})::text`);
      return sql`${`${JSON.stringify(name)}:`}::text || coalesce(${joined(texts)})`;
    });
    const document = this.document();
    if (document) {
      members.push(sql`(
        SELECT string_agg(to_json(key)::text || ':' || value::text, ',') FROM jsonb_each(${document})
        WHERE jsonb_typeof(value) IN ('string', 'number', 'boolean'))`);
    }
    return sql`('{' || array_to_string(ARRAY[${joined(members)}]::text[], ',') || '}')`;
  }

  /** A query that gives a row's properties as `key`, `type` and `value`, all text. */
  pairs(): Sql {
    const rows = this.plain.flatMap(({ name, column }) =>
      Object.entries(valueOf(column)).map(
        ([type, value]) => sql`(${name}::text, ${type}::text, (${value})::text COLLATE "C")`,
      ),
    );
    const columns = rows.length > 0 ? joined(rows) : sql`('', '', NULL)`;
    return sql`
      SELECT * FROM (VALUES ${columns}) AS columns(key, type, value)
      UNION ALL
      SELECT key, jsonb_typeof(value), CASE jsonb_typeof(value)
        WHEN 'number' THEN value::float8::text ELSE value #>> '{}' END
      FROM jsonb_each(${this.document() ?? sql`NULL`})
      WHERE jsonb_typeof(value) IN ('string', 'number', 'boolean')`;
  }

  private holding(key: string): Document[] {
    if (this.taken.includes(key)) return [];
    return this.documents.filter(({ keys }) => keys?.includes(key) ?? true);
  }
}

export function objectIn({ name }: { name: string }): Sql {
  return sql`CASE jsonb_typeof(${named('t', name)}) WHEN 'object' THEN ${named('t', name)}::jsonb END`;
}

/** Of two columns with the same key, the later counts. */
function merged(objects: Sql[]): Sql {
  if (objects.length === 1) return objects[0];
  const filled = objects.map((object) => sql`coalesce(${object}, '{}')`);
  return sql`(${joined(filled, ' || ')})`;
}
