import type { Block, Square, TileBatch } from '../../workers/common/export.js';

/** No block is begun while this much output before it waits to be written. */
const MAX_WAITING_BYTES = 32 * 2 ** 20;

export interface Stages {
  /** How many blocks to have under way at once. */
  concurrency: number;
  /** Makes the first tiles of a block, and gives the squares that it left. */
  make(block: Block): Promise<{ batch: TileBatch; rest: Square[] }>;
  /** Is given every batch, in order, and never twice at once. */
  write(batches: TileBatch[]): Promise<void>;
}

interface Slot {
  block: Block;
  isBegun: boolean;
  batch?: TileBatch;
}

/**
 * Makes blocks side by side and writes them in order. What a worker leaves of a block takes the
 * block's place in the line, so work is split only as finely as the data needs.
 */
export function runPipeline(blocks: Block[], stages: Stages): Promise<void> {
  const line: Slot[] = blocks.map((block) => ({ block, isBegun: false }));
  let making = 0;
  let isWriting = false;
  let hasFailed = false;

  return new Promise((resolve, reject) => {
    const fail = (error: Error): void => {
      hasFailed = true;
      reject(error);
    };

    function advance(): void {
      if (hasFailed) return;
      if (!isWriting && line[0]?.batch) write().then(advance, fail);
      if (!isWriting && line.length === 0) return resolve();
      let waitingBytes = 0;
      for (const slot of line) {
        if (making === stages.concurrency || waitingBytes > MAX_WAITING_BYTES) break;
        if (slot.batch) waitingBytes += slot.batch.bytes.length + slot.batch.runs.byteLength;
        if (!slot.isBegun) make(slot).then(advance, fail);
      }
    }

    async function make(slot: Slot): Promise<void> {
      slot.isBegun = true;
      making++;
      const { batch, rest } = await stages.make(slot.block);
      const { zoom } = slot.block;
      making--;
      slot.batch = batch;
      line.splice(
        line.indexOf(slot) + 1,
        0,
        ...rest.map((square) => ({ block: { zoom, square }, isBegun: false })),
      );
    }

    async function write(): Promise<void> {
      const firstUnmade = line.findIndex(({ batch }) => !batch);
      isWriting = true;
      await stages.write(
        line.splice(0, firstUnmade < 0 ? line.length : firstUnmade).map(({ batch }) => batch!),
      );
      isWriting = false;
    }

    advance();
  });
}
