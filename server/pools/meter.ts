/** What the metrics read of a thread pool or a scheduler. */
export interface PoolMeter {
  readonly queue: { length: number; shed: number; abandoned: number };
  readonly workers: number;
  readonly busy: number;
  readonly deaths?: number;
  /** Called as each task ends. */
  onTimed?: (waitedMs: number, workMs: number) => void;
}
