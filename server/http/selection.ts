import { LRUCache } from 'lru-cache';
import { UserError } from '../../workers/common/errors.js';
import { splitFields } from '../../workers/common/field-list.js';
import { checkFilterFields, describeUnknownField } from '../../workers/common/filter/fields.js';
import { parseFilter } from '../../workers/common/filter/parse.js';
import type { Filter, Selection } from '../../workers/common/filter/tree.js';
import type { SourceDescription } from '../sources/source.js';

/** A map sends the same filter with every tile, and a cached tile costs less than parsing it. */
const parsedFilters = new LRUCache<string, Filter>({
  max: 256,
  memoMethod: (text) => parseFilter(text),
});

interface Vocabulary {
  fields: ReadonlySet<string>;
  checkedFilters: WeakSet<Filter>;
}

const vocabularies = new WeakMap<SourceDescription, Vocabulary>();

/** Reads `filter` and `fields`, and checks them against what the source publishes. */
export function selectionOf(query: URLSearchParams, description: SourceDescription): Selection {
  const filterText = parameterOf(query, 'filter');
  const fieldsText = parameterOf(query, 'fields');
  if (!filterText && fieldsText === undefined) return {};
  if (description.selection === 'none') {
    // To such a source they are parameters like any other.
    if (description.takesParameters) return {};
    throw new UserError('this source has ready-made tiles, so it takes no "filter" or "fields"');
  }
  const filter = filterText ? parsedFilters.memo(filterText) : undefined;
  const fields = fieldsText === undefined ? undefined : splitFields(fieldsText);
  if (description.selection === 'known-fields') checkNames({ filter, fields }, description);
  return { filter, fields };
}

/** Taking one of two filters would quietly give more than was asked for. */
export function parameterOf(query: URLSearchParams, name: string): string | undefined {
  const values = query.getAll(name);
  if (values.length > 1) throw new UserError(`"${name}" is given more than once`);
  return values[0];
}

function checkNames({ filter, fields }: Selection, description: SourceDescription): void {
  const { fields: known, checkedFilters } = vocabularyOf(description);
  if (filter && !checkedFilters.has(filter)) {
    checkFilterFields(filter, known);
    checkedFilters.add(filter);
  }
  const unknown = fields?.find((name) => !known.has(name));
  if (unknown !== undefined) {
    throw new UserError(`in "fields": ${describeUnknownField(unknown, known)}`);
  }
}

function vocabularyOf(description: SourceDescription): Vocabulary {
  let vocabulary = vocabularies.get(description);
  if (!vocabulary) {
    const names = description.layers.flatMap(({ fields }) => fields.map(({ name }) => name));
    vocabulary = { fields: new Set(names), checkedFilters: new WeakSet() };
    vocabularies.set(description, vocabulary);
  }
  return vocabulary;
}
