import Flatbush from 'flatbush';
import { WORLD_SIZE } from '../common/mercator.js';
import { CONTESTANT, LAST_LEVEL } from '../geometry/grid-rank.js';
import { allocate } from './allocate.js';
import { sumUpCrowds } from './crowds.js';
import {
  aligned,
  asDoubles,
  asFloats,
  type Band,
  type Contents,
  ENTRY,
  IS_FIRST_PART,
  LEVEL_SHIFT,
  PART,
  type Sections,
} from './layout.js';
import { MEASURES, type PartBuilder } from './parts.js';
import { type Ranking, rankParts } from './rank.js';

/** A shape matters on a grid once it is this large beside a cell: 3 tile units beside a pixel. */
const VISIBLE_SHARE = 3 / 8;
/** Each band costs every tile a search, so levels share one until it is this large. */
const SHARED_BAND_PARTS = 4096;

/** The first level at which a shape of this size matters, whatever lies around it. */
export function levelOfSize(size: number): number {
  const cells = Math.ceil((WORLD_SIZE * VISIBLE_SHARE) / size);
  return cells > 2 ** 31 ? LAST_LEVEL : 32 - Math.clz32(cells - 1);
}

type Index = Pick<Sections, 'entries' | 'trees' | 'crowds'> &
  Pick<Contents, 'pointBands' | 'shapeBands' | 'holeBands'>;

/** Ranks the parts, sorts them into bands, and builds an R-tree for each band. */
export function indexParts(parts: PartBuilder): Index {
  const ranking = rankParts(parts);
  const writer = new BandWriter(parts, ranking);
  return {
    pointBands: writer.write(0, ranking.pointCount),
    shapeBands: writer.write(ranking.pointCount, ranking.firstHole),
    holeBands: writer.write(ranking.firstHole, parts.count),
    entries: writer.entries,
    trees: writer.treeSection(),
    crowds: sumUpCrowds(ranking.contestants, ranking.pointCount),
  };
}

class BandWriter {
  readonly entries: Int32Array;
  private readonly entryFloats: Float32Array;
  private readonly entryDoubles: Float64Array;
  private readonly trees = new Map<Band, Flatbush>();
  private treeBytes = 0;

  constructor(
    private readonly parts: PartBuilder,
    private readonly ranking: Ranking,
  ) {
    this.entries = allocate(Int32Array, parts.count * ENTRY.stride);
    this.entryFloats = asFloats(this.entries);
    this.entryDoubles = asDoubles(this.entries);
  }

  /** Makes bands of the contestants from `start` up to `end`. */
  write(start: number, end: number): Band[] {
    const { contestants, levels } = this.ranking;
    const bandLevels = new Uint8Array(end - start);
    const partsAtLevel = new Array<number>(LAST_LEVEL + 1).fill(0);
    for (let i = start; i < end; i++) {
      const part = contestants[i * CONTESTANT.stride + CONTESTANT.item];
      const size = this.parts.measures[part * MEASURES.stride + MEASURES.size];
      bandLevels[i - start] = Math.min(levels[part], levelOfSize(size));
      partsAtLevel[bandLevels[i - start]]++;
    }

    const { groups, groupOfLevel } = groupLevels(partsAtLevel);
    const trees = groups.map(({ count }) => new Flatbush(count, undefined, Int32Array));
    let firstEntry = start;
    const bands = groups.map(({ level, count }, group) => {
      const band = { level, firstEntry, treeOffset: this.treeBytes };
      this.trees.set(band, trees[group]);
      this.treeBytes += aligned(trees[group].data.byteLength);
      firstEntry += count;
      return band;
    });

    // Taken in Z-order, the entries that one tile needs lie close together in memory.
    for (let i = start; i < end; i++) {
      const group = groupOfLevel[bandLevels[i - start]];
      const part = contestants[i * CONTESTANT.stride + CONTESTANT.item];
      this.addEntry(part, trees[group], bands[group].firstEntry);
    }
    return bands;
  }

  treeSection(): Uint8Array {
    const section = allocate(Uint8Array, this.treeBytes);
    for (const [{ treeOffset }, tree] of this.trees) {
      tree.finish();
      section.set(new Uint8Array(tree.data), treeOffset);
    }
    return section;
  }

  private addEntry(part: number, tree: Flatbush, firstEntry: number): void {
    const { parts, measures } = this.parts;
    const at = part * MEASURES.stride;
    const item = tree.add(
      measures[at + MEASURES.minX] | 0,
      measures[at + MEASURES.minY] | 0,
      measures[at + MEASURES.maxX] | 0,
      measures[at + MEASURES.maxY] | 0,
    );
    const feature = parts[part * PART.stride + PART.feature];
    const isFirst = part === 0 || parts[(part - 1) * PART.stride + PART.feature] !== feature;
    const record = (firstEntry + item) * ENTRY.stride;
    this.entries[record + ENTRY.part] = part;
    this.entries[record + ENTRY.feature] = feature;
    this.entries[record + ENTRY.traits] =
      parts[part * PART.stride + PART.kind] |
      (isFirst ? IS_FIRST_PART : 0) |
      (this.ranking.levels[part] << LEVEL_SHIFT);
    this.entryFloats[record + ENTRY.size] = measures[at + MEASURES.size];
    this.entryDoubles[(record + ENTRY.weight) >> 1] = measures[at + MEASURES.weight];
  }
}

interface Group {
  level: number;
  count: number;
}

function groupLevels(partsAtLevel: number[]): { groups: Group[]; groupOfLevel: number[] } {
  const groups: Group[] = [];
  const groupOfLevel = partsAtLevel.map((count, level) => {
    const last = groups.at(-1);
    if (last && last.count + count <= SHARED_BAND_PARTS) last.count += count;
    else if (count > 0) groups.push({ level, count });
    return groups.length - 1;
  });
  return { groups, groupOfLevel };
}
