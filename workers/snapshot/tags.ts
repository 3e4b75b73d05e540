import type { FeatureId, Field, Value } from '../common/layer.js';
import { fieldTypeOf, isNested, toValue } from '../common/values.js';
import { withLayerRoom } from './allocate.js';
import { HAS_TAG_ID, ID_TAG_IS_ADDED } from './layout.js';
import { ValueDictionary } from './values.js';

export type Properties = Record<string, unknown>;

/** A key, with the value that it had last: neighbouring features often agree. */
interface Column extends Field {
  number: number;
  lastValue: Value | undefined;
  lastNumber: number;
  /** The key that came after it last time, which spares most look-ups. */
  next: Column | undefined;
}

/** The least that a key takes of a tile: its entry in the table, and a pair of tags. */
export function keyBytes(key: string): number {
  return key.length + 4;
}

/** Turns the properties of one feature after another into pairs of key and value numbers. */
export class TagBuilder {
  readonly values = new ValueDictionary();
  readonly idFields = new Set<string>();
  tags = new Int32Array(64);
  end = 0;
  heaviestProperties = 0;
  private readonly columns = new Map<string, Column>();
  private readonly published: ReadonlySet<string> | undefined;
  private featureBytes = 0;
  private previous: Column | undefined;

  constructor(fields?: readonly string[]) {
    this.published = fields && new Set(fields);
  }

  get fields(): Field[] {
    return [...this.columns.values()].map(({ name, type }) => ({ name, type }));
  }

  /** `id` is given if it must travel as a property. Returns the feature's flags for it. */
  add(properties: Properties, id: FeatureId | undefined): number {
    let flags = 0;
    let idKey: string | undefined;
    this.featureBytes = 0;
    if (id !== undefined) {
      idKey = 'id';
      while (!Object.is(this.publishedValue(properties, idKey) ?? id, id)) idKey = `_${idKey}`;
      const isAdded = this.publishedValue(properties, idKey) === undefined;
      flags = HAS_TAG_ID | (isAdded ? ID_TAG_IS_ADDED : 0);
      this.idFields.add(idKey);
      this.addTag(idKey, id, false);
    }
    for (const key in properties) {
      if (key === idKey || this.published?.has(key) === false) continue;
      const property = properties[key];
      const value = toValue(property);
      if (value !== undefined) this.addTag(key, value, isNested(property));
    }
    if (this.featureBytes > this.heaviestProperties) this.heaviestProperties = this.featureBytes;
    return flags;
  }

  private publishedValue(properties: Properties, key: string): Value | undefined {
    return this.published?.has(key) === false ? undefined : toValue(properties[key]);
  }

  private addTag(key: string, value: Value, isJson: boolean): void {
    let column = this.previous?.next;
    if (column?.name !== key) {
      column = this.columns.get(key) ?? this.addColumn(key, value);
      if (this.previous) this.previous.next = column;
    }
    this.previous = column;
    if (isJson || !Object.is(value, column.lastValue)) {
      column.lastNumber = this.values.numberOf(value, isJson);
      column.lastValue = isJson ? undefined : value;
      if (column.type !== fieldTypeOf(value)) column.type = 'Mixed';
    }
    if (this.end === this.tags.length) {
      this.tags = withLayerRoom(this.tags, this.end + 2);
    }
    this.tags[this.end++] = column.number;
    this.tags[this.end++] = column.lastNumber;
    this.featureBytes += keyBytes(key) + this.values.byteLengthOf(column.lastNumber);
  }

  private addColumn(name: string, value: Value): Column {
    const number = this.columns.size;
    const type = fieldTypeOf(value);
    const column = { name, type, number, lastValue: undefined, lastNumber: 0, next: undefined };
    this.columns.set(name, column);
    return column;
  }
}
