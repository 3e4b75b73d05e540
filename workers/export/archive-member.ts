import { type Archive, blameArchive, type StoredTile } from '../archive/archive.js';
import { type HeldArchive, heldArchive } from '../archive/tasks.js';
import { displayName } from '../common/formats.js';
import type { TileAddress } from '../common/mercator.js';
import { MVT_TYPE } from '../common/tile.js';
import { located } from '../read/reader.js';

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

  read(address: TileAddress): Promise<StoredTile | undefined> {
    return naming(this.input, () => this.archive.read(address));
  }
}

async function naming<T>(input: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw located(blameArchive(error), displayName(input));
  }
}
