import type { Outcome, Write } from '../../workers/common/live/write.js';

interface Waiting {
  write: Write;
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

/** Keeps a transaction short, and a large write that fills the disk from failing small ones. */
const MAX_GROUP_BYTES = 2 ** 20;

/** Writes that arrive while a transaction is on its way to the disk share the next one. */
export class GroupCommit {
  private readonly waiting: Waiting[] = [];
  private committing = false;

  constructor(private readonly commit: (writes: Write[]) => Promise<Outcome[]>) {}

  add(write: Write): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ write, resolve, reject });
      if (!this.committing) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.committing = true;
    while (this.waiting.length > 0) {
      const group = this.takeGroup();
      try {
        const outcomes = await this.commit(group.map(({ write }) => write));
        group.forEach((waiting, index) => waiting.resolve(outcomes[index]));
      } catch (error) {
        group.forEach((waiting) => waiting.reject(error));
      }
    }
    this.committing = false;
  }

  private takeGroup(): Waiting[] {
    let bytes = 0;
    const end = this.waiting.findIndex(
      ({ write }) => (bytes += 'lines' in write ? write.lines.length : 0) > MAX_GROUP_BYTES,
    );
    return this.waiting.splice(0, end < 0 ? Infinity : Math.max(end, 1));
  }
}
