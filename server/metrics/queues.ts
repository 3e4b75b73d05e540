import type { Pools } from '../pools/index.js';
import type { PoolMeter } from '../pools/meter.js';
import { counter, gauge, Histogram, histogram, label, type Sample } from './text.js';

interface Group {
  members: Set<PoolMeter>;
  waits: Histogram;
  runs: Histogram;
}

/** The thread pools, and whatever else has a queue before it. */
export class QueueMetrics {
  private readonly groups = new Map<string, Group>();

  constructor({ cut, load, write, disk }: Pools) {
    for (const [name, pool] of Object.entries({ cut, load, write })) this.watch(name, pool);
    for (const pool of disk.members) this.watch('disk', pool);
  }

  /** Pools of one name are added up. The name must come from the code, not from a user. */
  watch(name: string, pool: PoolMeter): void {
    const group = this.groups.get(name) ?? {
      members: new Set(),
      waits: new Histogram(),
      runs: new Histogram(),
    };
    this.groups.set(name, group);
    group.members.add(pool);
    pool.onTimed = (waitedMs, workMs) => {
      group.waits.observe(waitedMs);
      group.runs.observe(workMs);
    };
  }

  families(): string[] {
    const groups = [...this.groups].map(([name, group]) => [label('pool', name), group] as const);
    const total = (read: (pool: PoolMeter) => number): Sample[] =>
      groups.map(([pool, { members }]) => [pool, [...members].reduce((n, m) => n + read(m), 0)]);
    const depth = total(({ queue }) => queue.length);
    const shed = total(({ queue }) => queue.shed);
    const abandoned = total(({ queue }) => queue.abandoned);
    const workers = total((pool) => pool.workers);
    const busy = total((pool) => pool.busy);
    const deaths = total((pool) => pool.deaths ?? 0);
    const waits = groups.map(([pool, group]): [string, Histogram] => [pool, group.waits]);
    const runs = groups.map(([pool, group]): [string, Histogram] => [pool, group.runs]);
    return [
      gauge('tilewright_queue_depth', 'Tasks that wait for a worker.', depth),
      histogram('tilewright_queue_wait_seconds', 'Time that a finished task spent waiting.', waits),
      histogram('tilewright_task_duration_seconds', 'Time that a worker spent on a task.', runs),
      counter('tilewright_shed_total', 'Tasks refused by a full or slow queue.', shed),
      counter('tilewright_abandoned_total', 'Tasks dropped as their clients had left.', abandoned),
      gauge('tilewright_workers', 'Workers that are running.', workers),
      gauge('tilewright_workers_busy', 'Workers that hold a task.', busy),
      counter('tilewright_worker_deaths_total', 'Workers that crashed or were stopped.', deaths),
    ];
  }
}
