/** The most that a write waits for others. */
const LINGER_MS = 8;

/**
 * Lets writes through in groups, as a group of ten costs the threads and the disk little more than
 * one write does. Writes wait only while more are likely to come: until as many have gathered as
 * were lately under way at once. So a lone client never waits, nor do several that are all here.
 */
export class Pacer {
  private waiting: (() => void)[] = [];
  private underWay = 0;
  private peak = 0;
  private lastPeak = 0;
  private lastOpened = -Infinity;
  private timer: NodeJS.Timeout | undefined;

  async run<T>(work: () => Promise<T>): Promise<T> {
    this.peak = Math.max(this.peak, ++this.underWay);
    try {
      await new Promise<void>((resolve) => {
        const wait = this.lastOpened + LINGER_MS - performance.now();
        const gathered = this.waiting.push(resolve);
        if (wait <= 0 || gathered >= Math.max(this.peak, this.lastPeak)) this.open();
        else this.timer ??= setTimeout(() => this.open(), wait);
      });
      return await work();
    } finally {
      this.underWay--;
    }
  }

  private open(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.lastOpened = performance.now();
    this.lastPeak = this.peak;
    this.peak = 0;
    this.waiting.splice(0).forEach((resolve) => resolve());
  }
}
