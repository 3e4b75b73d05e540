import { freemem } from 'node:os';
import { getHeapStatistics } from 'node:v8';
import { collectGarbage } from '../common/collect.js';
import { UserError } from '../common/errors.js';

const CHECK_EVERY_MS = 50;
/** What must stay free for the sources that are being served. */
const RESERVE_BYTES = 64 * 2 ** 20;

/**
 * Gives a load up before the kernel ends the whole process for it. To finish, a builder needs as much
 * again as it holds, for it copies its arrays into the snapshot.
 */
export class MemoryGuard {
  private readonly heldBefore = heldBytes();
  private readonly residentBefore = process.memoryUsage.rss();
  private checkedAt = performance.now();

  constructor(private readonly availableBytes = availableMemory) {}

  check(): void {
    const now = performance.now();
    if (now - this.checkedAt < CHECK_EVERY_MS) return;
    this.checkedAt = now;
    if (this.fits()) return;
    // The arrays that the builder has outgrown count until they are collected.
    collectGarbage();
    if (this.fits()) return;
    throw new UserError(
      'the layer does not fit in memory; give the server more, or keep less with "fields" or "filter"',
      'too-large',
    );
  }

  private fits(): boolean {
    // Arrays are larger than what is used of them, and the process grows for other reasons too.
    const grown = process.memoryUsage.rss() - this.residentBefore;
    return Math.min(heldBytes() - this.heldBefore, grown) + RESERVE_BYTES < this.availableBytes();
  }
}

/** In this thread's array buffers. */
function heldBytes(): number {
  return getHeapStatistics().external_memory;
}

/** In a container, `process.availableMemory` counts the page cache as taken. */
function availableMemory(): number {
  return Math.min(freemem(), (process.constrainedMemory() || Infinity) - process.memoryUsage.rss());
}
