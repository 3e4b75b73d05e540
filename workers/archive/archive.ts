import { archiveKindOf, type ArchiveInfo } from '../common/archive.js';
import { messageOf, UserError } from '../common/errors.js';
import { displayName, isUrl } from '../common/formats.js';
import type { TileAddress } from '../common/mercator.js';
import type { Encoding } from '../common/tile.js';
import { asNetworkError } from '../read/download.js';
import { asUserError } from '../read/file.js';
import { located } from '../read/reader.js';

export interface StoredTile {
  body: Uint8Array;
  encoding: Encoding;
}

/** An open archive of either format. */
export interface Archive {
  readonly info: ArchiveInfo;
  /** Changes when the archive does. */
  readonly version: string;
  readonly bytes: number;
  /** Rejects with a `conflict` if the archive is no longer the one that was opened. */
  read(address: TileAddress): Promise<StoredTile | undefined>;
  /** Whether any tile of `zoom` lies within `area`. */
  hasTilesIn(area: TileAddress, zoom: number): Promise<boolean>;
  countTiles(): number;
  close(): void;
}

export async function openArchive(input: string): Promise<Archive> {
  if (archiveKindOf(input)?.ending === 'pmtiles') {
    return (await import('./pmtiles/read.js')).openPmtiles(input);
  }
  if (isUrl(input)) {
    throw new UserError('MBTiles cannot be read over HTTP; download the file, or use PMTiles');
  }
  return (await import('./mbtiles/read.js')).openMbtiles(input);
}

/** The libraries that read archives throw plain errors at bad bytes. */
export function blameArchive(error: unknown): UserError {
  const known = asUserError(asNetworkError(error));
  if (known instanceof UserError) return known;
  return damaged(messageOf(error));
}

/** As `blameArchive`, for a message that must say which archive it is about. */
export function blameInput(error: unknown, input: string): unknown {
  return located(blameArchive(error), displayName(input));
}

export function damaged(detail: string): UserError {
  return new UserError(`the archive is damaged (${detail})`);
}

export function replaced(): UserError {
  return new UserError('the archive is being replaced', 'conflict');
}
