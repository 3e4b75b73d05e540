import { type Archive, blameInput, type StoredTile } from '../archive/archive.js';
import { heldArchive, isEmpty } from '../archive/tasks.js';
import type { HeldArchive } from '../common/archive.js';
import type { TileAddress } from '../common/mercator.js';
import { MVT_TYPE } from '../common/tile.js';
import { unpack } from '../pack.js';

/** What one member adds to a tile. */
export interface Piece extends StoredTile {
  unpacked(): Uint8Array;
}

/** An archive that is being exported. Its errors name it. */
export class ArchiveMember {
  readonly isRaster: boolean;

  private constructor(
    private readonly archive: Archive,
    private readonly input: string,
  ) {
    this.isRaster = archive.info.contentType !== MVT_TYPE;
  }

  static async open(held: HeldArchive): Promise<ArchiveMember> {
    return new ArchiveMember(await naming(held.input, () => heldArchive(held)), held.input);
  }

  hasTilesIn(area: TileAddress, zoom: number): Promise<boolean> {
    return naming(this.input, () => this.archive.hasTilesIn(area, zoom));
  }

  /** Undefined if the tile is missing or empty. */
  read(address: TileAddress): Promise<Piece | undefined> {
    const { archive, input } = this;
    return naming(input, async () => {
      const tile = await archive.read(address);
      if (!tile || isEmpty(tile)) return undefined;
      const unpacked = (): Uint8Array => {
        try {
          return unpack(tile.body, tile.encoding);
        } catch (error) {
          throw blameInput(error, input);
        }
      };
      return { ...tile, unpacked };
    });
  }
}

async function naming<T>(input: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw blameInput(error, input);
  }
}
