import { CONTESTANT, LAST_LEVEL, luckAt, middle, rankOnGrids } from '../geometry/grid-rank.js';
import { allocate } from './allocate.js';
import { HOLE, LINE, PART, POINT } from './layout.js';
import { MEASURES, type PartBuilder } from './parts.js';

export interface Ranking {
  /** The parts, kind after kind, in Z-order within each kind but holes. */
  contestants: Int32Array;
  pointCount: number;
  firstHole: number;
  /** For each part, the first grid on which it wins its cell. */
  levels: Uint8Array;
}

/** Each kind has its own contest. Holes have none: they matter only by their size. */
export function rankParts({ parts, measures, count }: PartBuilder): Ranking {
  function centre(part: number, min: number, max: number): number {
    return middle(measures[part * MEASURES.stride + min], measures[part * MEASURES.stride + max]);
  }

  const kindStarts = [0, 0, 0, 0, 0];
  for (let part = 0; part < count; part++) kindStarts[parts[part * PART.stride + PART.kind] + 1]++;
  for (let kind = POINT; kind <= HOLE; kind++) kindStarts[kind + 1] += kindStarts[kind];

  const contestants = allocate(Int32Array, count * CONTESTANT.stride);
  const luck = allocate(Int32Array, count);
  const next = [...kindStarts];
  for (let part = 0; part < count; part++) {
    const at = next[parts[part * PART.stride + PART.kind]]++ * CONTESTANT.stride;
    const x = (contestants[at + CONTESTANT.x] = centre(part, MEASURES.minX, MEASURES.maxX));
    const y = (contestants[at + CONTESTANT.y] = centre(part, MEASURES.minY, MEASURES.maxY));
    contestants[at + CONTESTANT.item] = part;
    luck[part] = luckAt(x, y);
  }

  function beats(part: number, other: number): boolean {
    const at = part * MEASURES.stride;
    const otherAt = other * MEASURES.stride;
    const lead =
      measures[at + MEASURES.weight] - measures[otherAt + MEASURES.weight] ||
      measures[at + MEASURES.size] - measures[otherAt + MEASURES.size] ||
      luck[part] - luck[other] ||
      other - part;
    return lead > 0;
  }

  const levels = new Uint8Array(count).fill(LAST_LEVEL);
  for (let kind = POINT; kind < HOLE; kind++) {
    rankOnGrids(contestants, kindStarts[kind], kindStarts[kind + 1], beats, levels);
  }
  return { contestants, pointCount: kindStarts[LINE], firstHole: kindStarts[HOLE], levels };
}
