import { sideAt, type TileAddress, tileBox } from '../common/mercator.js';
import { childCell, WORLD_CELL } from '../snapshot/crowds.js';
import { CROWD, ENTRY, POINT } from '../snapshot/layout.js';
import type { LayerWriter } from './encode/layer-writer.js';
import { Paths } from './paths.js';
import type { CutRequest, Scan } from './request.js';
import { addPoint } from './round.js';

/** Points are first summed up in cells of 32 pixels. */
const CELL_DEPTH = 4;
const CELLS = 1 << CELL_DEPTH;
/** Then each cell, the fullest first, takes in those within 40 pixels: this share of the tile. */
const RADIUS = 40 / 512;

export interface Cluster {
  count: number;
  sumX: number;
  sumY: number;
  /** One of its points, known for certain only if that is the only one. */
  scan?: Scan;
  feature: number;
}

const paths = new Paths();

/** Sums up the points of the tile itself. The buffer gets none, so each point counts in one tile. */
export function sumUpPoints(request: CutRequest): Cluster[] {
  const { address } = request;
  const { minX, minY } = tileBox(address);
  const cellSide = sideAt(address.z + CELL_DEPTH);
  const cells: (Cluster | undefined)[] = new Array<undefined>(CELLS * CELLS);

  function add(count: number, sumX: number, sumY: number): Cluster {
    const column = ((sumX / count - minX) / cellSide) | 0;
    const row = ((sumY / count - minY) / cellSide) | 0;
    const cell = (cells[row * CELLS + column] ??= {
      count: 0,
      sumX: 0,
      sumY: 0,
      scan: undefined,
      feature: 0,
    });
    cell.count += count;
    cell.sumX += sumX;
    cell.sumY += sumY;
    return cell;
  }

  function visitPoints(scan: Scan, area: TileAddress): void {
    const box = tileBox(area);
    const { entries } = scan.view.sections;
    for (const { tree, firstEntry } of scan.rarePoints ? [scan.rarePoints] : scan.view.pointBands) {
      tree.search(box.minX, box.minY, box.maxX - 1, box.maxY - 1, (item, x, y) => {
        const feature = entries[(firstEntry + item) * ENTRY.stride + ENTRY.feature];
        if (scan.admits && !scan.admits(feature)) return;
        const cell = add(1, x, y);
        cell.scan = scan;
        cell.feature = feature;
      });
    }
  }

  /** Where the snapshot has summed up a crowd already, its points need no visit. */
  function descend(scan: Scan, { z, x, y }: TileAddress, cell: number): void {
    const crowd = scan.admits ? undefined : scan.view.crowdIn(cell);
    const { crowds } = scan.view.sections;
    if (crowd === undefined) visitPoints(scan, { z, x, y });
    else if (z === address.z + CELL_DEPTH) {
      add(crowds[crowd + CROWD.count], crowds[crowd + CROWD.sumX], crowds[crowd + CROWD.sumY]);
    } else {
      for (let quadrant = 0; quadrant < 4; quadrant++) {
        const [east, south] = [quadrant >> 1, quadrant & 1];
        descend(
          scan,
          { z: z + 1, x: 2 * x + east, y: 2 * y + south },
          childCell(cell, east, south),
        );
      }
    }
  }

  for (const scan of request.scans) if (!scan.isShifted) descend(scan, address, cellOf(address));
  return cells.filter((cell) => cell !== undefined).sort((a, b) => b.count - a.count);
}

function cellOf({ z, x, y }: TileAddress): number {
  let cell = WORLD_CELL;
  for (let bit = z - 1; bit >= 0; bit--) cell = childCell(cell, (x >> bit) & 1, (y >> bit) & 1);
  return cell;
}

/** Merges the cells of `sumUpPoints` and writes them. A point that stays alone is written as itself. */
export function writeClusters(
  request: CutRequest,
  cells: Cluster[],
  coarseness: number,
  writer: LayerWriter,
): void {
  const { address, unit, extent } = request;
  const { minX, minY } = tileBox(address);
  const inTile = (world: number): number => Math.min(world / unit, extent - 1);
  for (const { count, sumX, sumY, scan, feature } of merge(
    cells,
    RADIUS * coarseness * sideAt(address.z),
  )) {
    paths.clear();
    addPoint(inTile(sumX / count - minX), inTile(sumY / count - minY), paths);
    if (count === 1 && scan) writer.addFeature(scan, feature, POINT, paths);
    else {
      const properties = {
        cluster: true,
        point_count: count,
        point_count_abbreviated: abbreviate(count),
      };
      writer.addPoint(properties, paths);
    }
  }
}

function merge(cells: Cluster[], radius: number): Cluster[] {
  const seeds: { x: number; y: number; cluster: Cluster }[] = [];
  for (const cell of cells) {
    const x = cell.sumX / cell.count;
    const y = cell.sumY / cell.count;
    const near = seeds.find((seed) => (seed.x - x) ** 2 + (seed.y - y) ** 2 <= radius * radius);
    if (near) {
      near.cluster.count += cell.count;
      near.cluster.sumX += cell.sumX;
      near.cluster.sumY += cell.sumY;
    } else seeds.push({ x, y, cluster: { ...cell } });
  }
  return seeds.map(({ cluster }) => cluster);
}

/** A label of a few characters: 950, 1.2k, 34k, 5.6M. */
function abbreviate(count: number): string {
  if (count < 1000) return String(count);
  const [scaled, suffix] = count < 999_500 ? [count / 1e3, 'k'] : [count / 1e6, 'M'];
  return `${scaled < 10 ? Math.round(scaled * 10) / 10 : Math.round(scaled)}${suffix}`;
}
