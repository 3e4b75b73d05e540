/** Writes stored features as answers, so that they read back exactly as they were written. */
import type { Filter } from '../common/filter/tree.js';
import type { Lines } from '../common/live/write.js';
import type { FeatureForm, IdPage, PackedJson } from '../common/query.js';
import type { Encoding } from '../common/tile.js';
import { packFeature, packFeatures } from '../query/answers.js';
import { matchProperties } from '../query/match.js';
import type { TaskContext } from '../threads/runner.js';
import { parseStored } from './feature-text.js';
import { readStored, type StoredLine } from './lines.js';

interface Answering {
  lines: Lines;
  /** The store may be a write ahead of the snapshots, so what they matched is matched again. */
  filter?: Filter;
  form: FeatureForm;
  encoding: Encoding;
}

export function packStoredFeature(
  input: Answering,
  context: TaskContext,
): (PackedJson & { version: number }) | undefined {
  const [line] = matching(input);
  return (
    line && { ...packFeature({ ...input, feature: line.feature }, context), version: line.version }
  );
}

export function packStoredPage(input: Answering & IdPage, context: TaskContext): PackedJson {
  const texts = new Map(matching(input).map(({ key, feature }) => [key, feature]));
  const features = input.ids.flatMap((id) => texts.get(String(id)) ?? []);
  return packFeatures({ ...input, features }, context);
}

function matching({ lines, filter }: Answering): StoredLine[] {
  const all = [...readStored(lines)];
  if (!filter) return all;
  const matches = matchProperties(filter);
  return all.filter(({ feature }) => matches(parseStored(feature).properties ?? {}));
}
