import { fileNameOf } from './formats.js';
import type { Bounds } from './mercator.js';

export type ArchiveFormat = 'pmtiles' | 'mbtiles';

/** What the ending of a path or URL says, in any case; undefined if it is not that of an archive. */
export function archiveKindOf(input: string): { stem: string; ending: ArchiveFormat } | undefined {
  const match = /^(.+)\.(pmtiles|mbtiles)$/i.exec(fileNameOf(input));

  return match ? { stem: match[1], ending: match[2].toLowerCase() as ArchiveFormat } : undefined;
}

/** An entry of TileJSON's `vector_layers`. */
export interface VectorLayer {
  id: string;
  fields: Record<string, string>;
  description?: string;
  minzoom?: number;
  maxzoom?: number;
}

/** What an archive says of itself. */
export interface ArchiveInfo {
  contentType: string;
  minzoom: number;
  maxzoom: number;
  bounds: Bounds;
  center?: number[];
  layers: VectorLayer[];
  attribution?: string;
  /** The rest of its metadata. */
  metadata: Record<string, unknown>;
}

/** One state of an archive, which a thread keeps open under `key`. */
export interface HeldArchive {
  key: string;
  input: string;
  /** Changes when the archive does. */
  version: string;
}
