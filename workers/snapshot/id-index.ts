import { PbfWriter } from 'pbf';
import type { FeatureId } from '../common/layer.js';
import { isWholeId } from '../common/values.js';
import { scramble } from '../geometry/grid-rank.js';
import { allocate } from './allocate.js';
import { FEATURE, HAS_TAG_ID, HAS_WHOLE_ID, type Sections } from './layout.js';
import { hashBytes, writeValue } from './values.js';

type IdSections = Pick<Sections, 'features' | 'ids' | 'tags' | 'valueBytes' | 'valueStarts'>;

const scratch = new PbfWriter();

function hashWholeId(id: number): number {
  return scramble((id | 0) ^ scramble((id / 2 ** 32) | 0));
}

/** Where the search for an id starts among the `idSlots`, before masking. */
export function hashId(id: FeatureId): number {
  if (isWholeId(id)) return hashWholeId(id);
  scratch.pos = 0;
  writeValue(id, scratch);
  return hashBytes(scratch.buf, 0, scratch.pos);
}

/** Builds the `idSlots` section. Of features that share an id, it holds the first. */
export function indexIds(sections: IdSections, idCount: number): Int32Array {
  const { features, ids, tags, valueBytes, valueStarts } = sections;
  const slots = allocate(Int32Array, 2 ** Math.ceil(Math.log2(idCount * 1.5 + 1)));
  const mask = slots.length - 1;

  /** A whole id, the negative of one plus the number of a value, or NaN for no id. */
  function identity(feature: number): number {
    const record = feature * FEATURE.stride;
    const flags = features[record + FEATURE.flags];
    if (flags & HAS_WHOLE_ID) return ids[feature];
    return flags & HAS_TAG_ID ? -1 - tags[features[record + FEATURE.firstTag] + 1] : NaN;
  }

  for (let feature = 0; feature < ids.length && idCount > 0; feature++) {
    const id = identity(feature);
    if (Number.isNaN(id)) continue;
    const hash =
      id >= 0 ? hashWholeId(id) : hashBytes(valueBytes, valueStarts[-1 - id], valueStarts[-id]);
    let slot = hash & mask;
    while (slots[slot] !== 0 && identity(slots[slot] - 1) !== id) slot = (slot + 1) & mask;
    slots[slot] ||= feature + 1;
  }
  return slots;
}
