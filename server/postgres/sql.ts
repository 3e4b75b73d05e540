import pg from 'pg';

export interface Statement {
  text: string;
  values: unknown[];
}

class Parameter {
  constructor(readonly value: unknown) {}
}

/** A piece of SQL. Text gets in only as a parameter or a quoted name, or else through `trusted`. */
export class Sql {
  constructor(private readonly parts: readonly (string | Sql | Parameter)[]) {}

  toStatement(): Statement {
    const numbers = new Map<Parameter, number>();
    const write = (part: string | Sql | Parameter): string => {
      if (typeof part === 'string') return part;
      if (part instanceof Sql) return part.parts.map(write).join('');
      if (!numbers.has(part)) numbers.set(part, numbers.size + 1);
      return `$${numbers.get(part)}`;
    };
    const text = write(this);
    return { text, values: Array.from(numbers.keys(), ({ value }) => value) };
  }
}

/** Every value in the template that is not `Sql` becomes a parameter. */
export function sql(texts: TemplateStringsArray, ...values: unknown[]): Sql {
  const parts: (string | Sql | Parameter)[] = [texts[0]];
  values.forEach((value, i) => {
    parts.push(value instanceof Sql ? value : new Parameter(value), texts[i + 1]);
  });
  return new Sql(parts);
}

/** For SQL that we or the operator wrote; never for a request's text or a table's content. */
export function trusted(text: string | number): Sql {
  return new Sql([String(text)]);
}

export function quoteName(...names: string[]): string {
  return names.map(pg.escapeIdentifier).join('.');
}

export function named(...names: string[]): Sql {
  return trusted(quoteName(...names));
}

export function joined(pieces: readonly Sql[], separator = ', '): Sql {
  return new Sql(pieces.flatMap((piece, i) => (i === 0 ? [piece] : [separator, piece])));
}

export function anyOf(conditions: readonly Sql[]): Sql {
  return conditions.length === 0 ? sql`false` : sql`(${joined(conditions, ' OR ')})`;
}

export function allOf(conditions: readonly Sql[]): Sql {
  return conditions.length === 0 ? sql`true` : sql`(${joined(conditions, ' AND ')})`;
}
