/** How far a load has come. It lies in shared memory: the loader writes it, and anyone may look. */
export type Progress = Uint32Array;

const THOUSANDTHS = 0;
const FEATURES = 1;

export function createProgress(): Progress {
  return new Uint32Array(new SharedArrayBuffer(2 * Uint32Array.BYTES_PER_ELEMENT));
}

export function writeProgress(progress: Progress, fraction: number, features: number): void {
  Atomics.store(progress, THOUSANDTHS, Math.min(fraction, 1) * 1000);
  Atomics.store(progress, FEATURES, features);
}

/** `fraction` runs from 0 to 1 while the file is read; indexing follows. */
export function readProgress(progress: Progress): { fraction: number; features: number } {
  return {
    fraction: Atomics.load(progress, THOUSANDTHS) / 1000,
    features: Atomics.load(progress, FEATURES),
  };
}
