import { readFile } from 'node:fs/promises';
import { counter, gauge, Histogram, histogram } from './text.js';

const TICK_MS = 20;

export class ProcessMetrics {
  /** A histogram of our own: Node's gives quantiles, which cannot be taken over a chosen time. */
  private readonly loopDelays = new Histogram();

  constructor(closing: AbortSignal) {
    let last = performance.now();
    const ticks = setInterval(() => {
      const now = performance.now();
      this.loopDelays.observe(Math.max(0, now - last - TICK_MS));
      last = now;
    }, TICK_MS).unref();
    closing.addEventListener('abort', () => clearInterval(ticks));
  }

  async families(): Promise<string[]> {
    const { user, system } = process.cpuUsage();
    const { rss, heapUsed } = process.memoryUsage();
    const threads = await countThreads();
    return [
      histogram(
        'tilewright_event_loop_delay_seconds',
        'How late the request thread runs a timer.',
        [['', this.loopDelays]],
      ),
      counter('process_cpu_seconds_total', 'CPU time of all threads.', (user + system) / 1e6),
      gauge('process_start_time_seconds', 'When the process began.', performance.timeOrigin / 1000),
      gauge('process_resident_memory_bytes', 'Resident memory.', rss),
      gauge('nodejs_heap_size_used_bytes', 'Heap in use on the request thread.', heapUsed),
      gauge('process_threads', "Threads, Node's own included.", threads ?? []),
    ];
  }
}

/** Undefined but on Linux. */
async function countThreads(): Promise<number | undefined> {
  const status = await readFile('/proc/self/status', 'utf8').catch(() => '');
  return Number(/^Threads:\s*(\d+)/m.exec(status)?.[1]) || undefined;
}
