/** Writing an archive, as tasks for one thread: begin, add batches in order, finish. */
import { closeSync, fsyncSync, openSync } from 'node:fs';
import { LRUCache } from 'lru-cache';
import type { ArchiveFormat, ArchiveInfo } from '../common/archive.js';
import { messageOf, UserError } from '../common/errors.js';
import { RUN, type TileBatch } from '../common/export.js';

/** Remembering every tile would make memory follow the output. Those that recur stay remembered. */
const CONTENTS_REMEMBERED = 500_000;

/** A square of equal tiles. `index` is the first one's along the Hilbert curve of its zoom. */
export interface Run {
  zoom: number;
  index: number;
  x: number;
  y: number;
  side: number;
}

export interface ArchiveWriter {
  /** Gives a number by which `place` knows the content. */
  store(bytes: Uint8Array): number;
  place(run: Run, content: number, length: number): void;
  finish(info: ArchiveInfo): void;
}

interface Writing {
  path: string;
  writer: ArchiveWriter;
  contents: LRUCache<string, number>;
  stored: number;
}

let writing: Writing | undefined;

/** The file must exist, and be empty. */
export async function beginArchive({
  path,
  format,
}: {
  path: string;
  format: ArchiveFormat;
}): Promise<void> {
  const Writer =
    format === 'pmtiles'
      ? (await import('./pmtiles/write.js')).PmtilesWriter
      : (await import('./mbtiles/write.js')).MbtilesWriter;
  const contents = new LRUCache<string, number>({ max: CONTENTS_REMEMBERED });
  writing = { path, writer: explained(() => new Writer(path)), contents, stored: 0 };
}

export function addToArchive(batches: TileBatch[]): void {
  explained(() => batches.forEach((batch) => addBatch(batch, writing!)));
}

/** Gives the number of tiles that are stored. */
export function finishArchive(info: ArchiveInfo): number {
  const { path, writer, stored } = writing!;
  writing = undefined;
  explained(() => {
    writer.finish(info);
    // Otherwise a crash could leave the name on a file without its data.
    const descriptor = openSync(path, 'r+');
    fsyncSync(descriptor);
    closeSync(descriptor);
  });
  return stored;
}

function addBatch({ zoom, runs, bytes, hashes, ends }: TileBatch, state: Writing): void {
  const { writer, contents } = state;
  const numbers: (number | undefined)[] = [];
  for (let at = 0; at < runs.length; at += RUN.stride) {
    const own = runs[at + RUN.content];
    const start = own === 0 ? 0 : ends[own - 1];
    let content = numbers[own] ?? contents.get(hashes[own]);
    if (content === undefined) {
      contents.set(hashes[own], (content = writer.store(bytes.subarray(start, ends[own]))));
      state.stored++;
    }
    numbers[own] = content;
    const run = {
      zoom,
      index: runs[at + RUN.index],
      x: runs[at + RUN.x],
      y: runs[at + RUN.y],
      side: runs[at + RUN.side],
    };
    writer.place(run, content, ends[own] - start);
  }
}

/** A fault of the disk, such as that it is full, comes with a code. */
function explained<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!/^(E[A-Z]+$|SQLITE_)/.test((error as NodeJS.ErrnoException).code ?? '')) throw error;
    throw new UserError(`the archive cannot be written: ${messageOf(error)}`);
  }
}
