/** Serving from archives. A thread keeps each open under a key that its caller chooses. */
import { type ArchiveInfo, archiveKindOf, type HeldArchive } from '../common/archive.js';
import { UserError } from '../common/errors.js';
import type { TileAddress } from '../common/mercator.js';
import { type Encoding, MVT_TYPE, type Tile } from '../common/tile.js';
import { hashOf, pack, unpack } from '../pack.js';
import {
  type Archive,
  blameArchive,
  blameInput,
  openArchive,
  replaced,
  type StoredTile,
} from './archive.js';

export interface ArchiveReport extends ArchiveInfo {
  type: 'archive';
  format: string;
  bytes: number;
  /** 0 if a PMTiles archive does not say. */
  tiles: number;
}

const archives = new Map<string, Archive>();

async function openNamed(input: string): Promise<Archive> {
  try {
    return await openArchive(input);
  } catch (error) {
    throw blameInput(error, input);
  }
}

export async function holdArchive({
  key,
  input,
}: Omit<HeldArchive, 'version'>): Promise<Pick<Archive, 'info' | 'version' | 'bytes'>> {
  const archive = await openNamed(input);
  archives.set(key, archive);
  const { info, version, bytes } = archive;
  return { info, version, bytes };
}

export function dropArchive({ key }: { key: string }): void {
  archives.get(key)?.close();
  archives.delete(key);
}

/** Opens the archive if this thread has not: it may have taken the place of one that died. */
export async function heldArchive({ key, input, version }: HeldArchive): Promise<Archive> {
  if (!archives.has(key)) archives.set(key, await openArchive(input));
  const archive = archives.get(key)!;
  if (archive.version !== version) throw replaced();
  return archive;
}

interface TileTask {
  archive: HeldArchive;
  address: TileAddress;
  encodings: readonly Encoding[];
}

/** Undefined for an image that is missing. */
export async function readArchiveTile({
  archive: held,
  address,
  encodings,
}: TileTask): Promise<Tile | undefined> {
  const start = performance.now();
  try {
    const archive = await heldArchive(held);
    const stored = await archive.read(address);
    const isMissing = !stored || isEmpty(stored);
    if (isMissing && archive.info.contentType !== MVT_TYPE) return undefined;
    const packed = isMissing ? pack(new Uint8Array(0), 'identity') : forClient(stored, encodings);
    return { ...packed, thinned: false, workMs: performance.now() - start };
  } catch (error) {
    const { message, fault } = blameArchive(error);
    throw new UserError(message, fault === 'conflict' ? fault : 'unavailable');
  }
}

/** Compressed, nothing still takes a few bytes. */
export function isEmpty({ body, encoding }: StoredTile): boolean {
  return body.length <= 32 && unpack(body, encoding).length === 0;
}

function forClient(
  stored: StoredTile,
  encodings: readonly Encoding[],
): Pick<Tile, 'body' | 'encoding' | 'hash'> {
  const hash = hashOf(stored.body);
  if (encodings.includes(stored.encoding)) return { ...stored, hash };
  return { ...pack(unpack(stored.body, stored.encoding), encodings[0]), hash };
}

export async function inspectArchive({ input }: { input: string }): Promise<ArchiveReport> {
  const archive = await openNamed(input);
  try {
    const { info, bytes } = archive;
    return {
      type: 'archive',
      format: archiveKindOf(input)!.ending,
      bytes,
      tiles: archive.countTiles(),
      ...info,
    };
  } catch (error) {
    throw blameInput(error, input);
  } finally {
    archive.close();
  }
}
