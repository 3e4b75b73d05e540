import type { HeldArchive } from '../common/archive.js';
import type { Block, Square, TileBatch } from '../common/export.js';
import type { Layer } from '../common/layer.js';
import { type Box, type TileAddress, tileBox } from '../common/mercator.js';
import { cutTile } from '../cut/cut.js';
import type { TaskContext } from '../threads/runner.js';
import { ArchiveMember, type Piece } from './archive-member.js';
import { BatchBuilder } from './batch.js';
import { quarterOf } from './hilbert.js';
import { Outlines, type Part } from './outlines.js';

/** A task ends after so much time or output, so that work spreads evenly and memory stays flat. */
const SLICE_MS = 100;
const SLICE_BYTES = 2 * 2 ** 20;
/** The length of a run is a 32-bit number in PMTiles. */
const MAX_RUN_DEPTH = 15;
const EMPTY = -1;

interface LayerMember {
  layer: Layer;
  fields?: readonly string[];
}

export type ExportMember = LayerMember | { archive: HeldArchive };

export interface BlockTask extends Block {
  /** Those that have this zoom, in the order of their layers. */
  members: ExportMember[];
  /** Only tiles that overlap one of these are wanted; all if absent. */
  areas?: Box[];
}

/** What the quarters of one square share. */
interface Parent {
  parts: Part[] | undefined;
  /** The tile of those that no outline crosses. They meet in the middle, so it is the same for all. */
  plain?: number;
}

/** Makes the first tiles of a block, and gives the squares that are left, in order. */
export async function exportBlock(
  task: BlockTask,
  { transfer }: TaskContext,
): Promise<{ batch: TileBatch; rest: Square[] }> {
  const members = [];
  for (const member of task.members) {
    members.push('layer' in member ? member : await ArchiveMember.open(member.archive));
  }
  const walk = new Walk(task, members);
  const rest = await walk.run(task.square);
  const batch = walk.batch.finish();
  transfer(batch.bytes.buffer);
  transfer(batch.runs.buffer);
  return { batch, rest };
}

/** Descends the quadtree along the Hilbert curve, only where tiles differ. */
class Walk {
  readonly batch: BatchBuilder;
  private readonly layers: LayerMember[];
  private readonly archives: ArchiveMember[];
  private readonly outlines: Outlines;

  constructor(
    private readonly task: BlockTask,
    private readonly members: (LayerMember | ArchiveMember)[],
  ) {
    this.archives = members.filter((member) => member instanceof ArchiveMember);
    this.layers = members.filter(
      (member): member is LayerMember => !(member instanceof ArchiveMember),
    );
    this.outlines = new Outlines(
      this.layers.map(({ layer }) => layer),
      task.zoom,
    );
    this.batch = new BatchBuilder(task.zoom);
  }

  async run(root: Square): Promise<Square[]> {
    const { batch, archives } = this;
    const { zoom, areas } = this.task;
    const end = performance.now() + SLICE_MS;
    const stack: [Square, Parent][] = [[root, { parts: undefined }]];
    while (stack.length > 0) {
      const [square, parent] = stack.pop()!;
      const overlap = areas ? overlapOf(tileBox(square), areas) : 'whole';
      if (overlap === 'none') continue;
      const { isCrossed, parts } = this.outlines.around(square, parent.parts);
      const hasStored = archives.length > 0 && (await this.hasStoredTiles(square));
      if (!isCrossed && !hasStored) {
        const plain = parts!.length === 0 ? EMPTY : (parent.plain ??= this.cutPlain(square));
        if (plain === EMPTY) continue;
        const isOneRun =
          square.z === zoom || (overlap === 'whole' && zoom - square.z <= MAX_RUN_DEPTH);
        if (plain !== undefined && isOneRun) {
          batch.fill(square, plain);
          continue;
        }
      }
      if (square.z < zoom) {
        const shared = { parts };
        for (let step = 3; step >= 0; step--) stack.push([quarterOf(square, step), shared]);
        continue;
      }
      const content = hasStored ? await this.join(square) : this.cut(square);
      if (content !== EMPTY) batch.fill(square, content);
      if (batch.byteLength > SLICE_BYTES || performance.now() > end) break;
    }
    return stack.map(([square]) => square).reverse();
  }

  /** Undefined if the tile is over budget: simplified harder, outlines may stray in from afar. */
  private cutPlain({ z, x, y }: Square): number | undefined {
    const { batch } = this;
    const { zoom } = this.task;
    const { thinned } = batch;
    const content = this.cut({ z: zoom, x: x << (zoom - z), y: y << (zoom - z) });
    if (batch.thinned === thinned) return content;
    batch.thinned = thinned;
    return undefined;
  }

  private cut(address: TileAddress): number {
    const { layers } = this;
    const bytes =
      layers.length === 1
        ? this.cutLayer(layers[0], address)
        : Buffer.concat(layers.map((layer) => this.cutLayer(layer, address).slice()));
    return bytes.length === 0 ? EMPTY : this.batch.keep(bytes);
  }

  private cutLayer({ layer, fields }: LayerMember, address: TileAddress): Uint8Array {
    const { batch } = this;
    const { bytes, thinned } = cutTile(layer, address, { fields });
    if (thinned) batch.thinned++;
    batch.largestLayer = Math.max(batch.largestLayer, bytes.length);
    return bytes;
  }

  private async hasStoredTiles(square: Square): Promise<boolean> {
    const { zoom } = this.task;
    for (const archive of this.archives) if (await archive.hasTilesIn(square, zoom)) return true;
    return false;
  }

  private async join(address: TileAddress): Promise<number> {
    const { batch } = this;
    const pieces: Piece[] = [];
    for (const member of this.members) {
      const piece =
        member instanceof ArchiveMember
          ? await member.read(address)
          : this.cutPiece(member, address);
      if (piece) pieces.push(piece);
    }
    if (pieces.length === 0) return EMPTY;
    const [first] = pieces;
    if (this.archives[0].isRaster) return batch.keep(first.unpacked(), true);
    if (pieces.length === 1 && first.encoding === 'gzip') return batch.keep(first.body, true);
    return batch.keep(Buffer.concat(pieces.map((piece) => piece.unpacked())));
  }

  private cutPiece(member: LayerMember, address: TileAddress): Piece | undefined {
    const body = this.cutLayer(member, address).slice();
    return body.length > 0 ? { body, encoding: 'identity', unpacked: () => body } : undefined;
  }
}

function overlapOf({ minX, minY, maxX, maxY }: Box, areas: Box[]): 'none' | 'part' | 'whole' {
  const met = areas.filter(
    (area) => minX < area.maxX && maxX > area.minX && minY < area.maxY && maxY > area.minY,
  );
  if (met.length === 0) return 'none';
  const holds = (area: Box): boolean =>
    minX >= area.minX && maxX <= area.maxX && minY >= area.minY && maxY <= area.maxY;
  return met.some(holds) ? 'whole' : 'part';
}
