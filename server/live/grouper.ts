interface Waiting<Item, Result> {
  item: Item;
  bytes: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Does work for several items at once: those that come together, or while a group is under way. */
export class Grouper<Item, Result> {
  private readonly waiting: Waiting<Item, Result>[] = [];
  private working = false;

  /** `work` gives a result for each item. An item of more than `maxBytes` is a group by itself. */
  constructor(
    private readonly maxBytes: number,
    private readonly work: (items: Item[], bytes: number) => Promise<Result[]>,
  ) {}

  add(item: Item, bytes: number): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ item, bytes, resolve, reject });
      if (!this.working) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.working = true;
    // The rest of an earlier step's group is only a microtask behind.
    await Promise.resolve();
    while (this.waiting.length > 0) {
      const group = this.takeGroup();
      try {
        const bytes = group.reduce((sum, waiting) => sum + waiting.bytes, 0);
        const results = await this.work(
          group.map(({ item }) => item),
          bytes,
        );
        group.forEach((waiting, index) => waiting.resolve(results[index]));
      } catch (error) {
        group.forEach((waiting) => waiting.reject(error));
      }
    }
    this.working = false;
  }

  private takeGroup(): Waiting<Item, Result>[] {
    let sum = 0;
    const end = this.waiting.findIndex(({ bytes }) => (sum += bytes) > this.maxBytes);
    return this.waiting.splice(0, end < 0 ? Infinity : Math.max(end, 1));
  }
}
