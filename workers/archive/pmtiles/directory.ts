import { gzipSync } from 'node:zlib';
import { PbfWriter } from 'pbf';

/** An entry with no run points to a leaf directory. */
export const enum ENTRY {
  tileId = 0,
  runLength = 1,
  length = 2,
  offset = 3,
  stride = 4,
}

/** Section 4.2 of the specification: the count, then each field of all entries, as varints. */
export function encodeDirectory(entries: ArrayLike<number>): Uint8Array {
  const writer = new PbfWriter();
  const column = (valueAt: (entry: number, previous: number) => number): void => {
    for (let at = 0; at < entries.length; at += ENTRY.stride)
      writer.writeVarint(valueAt(at, at - ENTRY.stride));
  };
  writer.writeVarint(entries.length / ENTRY.stride);
  column(
    (at, previous) => entries[at + ENTRY.tileId] - (at > 0 ? entries[previous + ENTRY.tileId] : 0),
  );
  column((at) => entries[at + ENTRY.runLength]);
  column((at) => entries[at + ENTRY.length]);
  column((at, previous) => {
    const offset = entries[at + ENTRY.offset];
    const follows =
      at > 0 && offset === entries[previous + ENTRY.offset] + entries[previous + ENTRY.length];
    return follows ? 0 : offset + 1;
  });
  return gzipSync(writer.finish());
}
