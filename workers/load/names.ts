import { UserError } from '../common/errors.js';
import { describeUnknownField, fieldsIn } from '../common/filter/fields.js';
import type { Filter } from '../common/filter/tree.js';
import type { BuildSettings } from '../common/layer.js';
import type { RawFeature } from '../read/reader.js';

/** Enough to suggest the right spelling from. */
const MAX_NAMES_KEPT = 10_000;

/**
 * Checks that the data has every field that a source's settings name. A misspelt one would
 * otherwise hide data without a word or, in a filter, publish what it was to keep back.
 */
export class NameCheck {
  /** Each name that has not been met yet, with the setting that gives it. */
  private readonly missing = new Map<string, string>();
  private readonly met = new Set<string>();

  constructor({ fields = [], id, priority }: BuildSettings, filter?: Filter) {
    for (const name of fields) this.missing.set(name, 'fields');
    for (const { name } of filter ? fieldsIn(filter) : []) this.missing.set(name, 'filter');
    if (id !== undefined) this.missing.set(id, 'id');
    if (priority !== undefined) this.missing.set(priority, 'priority');
  }

  isNamed(name: string): boolean {
    return this.missing.has(name) || this.met.has(name);
  }

  meet(features: RawFeature[]): void {
    for (const { id, properties } of features) {
      if (this.missing.size === 0) return;
      if (id != null && this.missing.get('id') === 'fields') this.missing.delete('id');
      for (const name in properties) this.meetName(name);
    }
  }

  /** `columns` are those that the file declares, which may be empty in every row. */
  finish(columns: string[] = []): void {
    for (const name of columns) this.meetName(name);
    for (const [name, setting] of this.missing) {
      throw new UserError(`in the setting "${setting}", ${describeUnknownField(name, this.met)}`);
    }
  }

  private meetName(name: string): void {
    this.missing.delete(name);
    if (this.met.size < MAX_NAMES_KEPT) this.met.add(name);
  }
}
