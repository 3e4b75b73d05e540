/**
 * The claim that waiting clients have on a piece of work. It stands in for an `AbortSignal`, which
 * costs more to make than a small tile does to cut.
 */
export class Job {
  abandoned = false;
  /** Time that the work spent in queues. */
  waitedMs = 0;
  private listeners: (() => void)[] | undefined;

  /** Queues take turns between lanes, so that a flood in one cannot starve another. */
  constructor(readonly lane: string) {}

  /** Says that nobody waits for the result any more. */
  abandon(): void {
    if (this.abandoned) return;
    this.abandoned = true;
    this.listeners?.forEach((listener) => listener());
  }

  onAbandon(listener: () => void): void {
    if (this.abandoned) listener();
    else (this.listeners ??= []).push(listener);
  }
}

/** How the work of an abandoned job ends. There is no client left to tell. */
export class AbandonedError extends Error {
  override readonly name = 'AbandonedError';
}
