import { repeat, request, urlOf } from './api.js';
import { drawing, element } from './dom.js';

const INTERVAL_MS = 1000;
const SAMPLES = 60;
const HEIGHT = 100;

/** Charts the last minute of the server's own metrics. */
export function watchActivity(container: HTMLElement): Promise<never> {
  const queue = new Chart('Queue depth');
  const busy = new Chart('Busy workers');
  const hits = new Chart('Cache hits');
  container.append(queue.element, busy.element, hits.element);
  let previousHits: number | undefined;
  let previousTime = 0;

  return repeat(INTERVAL_MS, async () => {
    const text = await request(urlOf('_/metrics')).then(
      (response) => response.text(),
      () => undefined,
    );
    if (text === undefined) return [queue, busy, hits].forEach((chart) => chart.add(0, '–'));
    const depth = readMetric(text, 'tilewright_queue_depth{pool="cut"}');
    const working = readMetric(text, 'tilewright_workers_busy{pool="cut"}');
    const workers = readMetric(text, 'tilewright_workers{pool="cut"}');
    const allHits = readMetric(text, 'tilewright_cache_hits_total');
    const seconds = (performance.now() - previousTime) / 1000;
    // The count starts again with the server.
    const rate = Math.max(allHits - (previousHits ?? allHits), 0) / seconds;
    [previousHits, previousTime] = [allHits, performance.now()];

    queue.add(depth, String(depth));
    busy.add(working, `${working} of ${workers}`, workers);
    hits.add(rate, `${Math.round(rate)} a second`);
  });
}

function readMetric(text: string, series: string): number {
  const line = text.split('\n').find((candidate) => candidate.startsWith(`${series} `));
  return Number(line?.slice(series.length) ?? 0);
}

class Chart {
  readonly element = element('div');
  private readonly values = new Array<number>(SAMPLES).fill(0);

  constructor(private readonly title: string) {
    this.add(0, '–');
  }

  add(value: number, label: string, leastTop = 1): void {
    this.values.shift();
    this.values.push(value);
    const top = Math.max(leastTop, 1, ...this.values);
    const steps = this.values.map((sample) => `V${HEIGHT * (1 - sample / top)}h1`).join('');
    this.element.replaceChildren(
      element('span', { class: 'muted' }, this.title),
      element('b', {}, label),
      drawing(SAMPLES, HEIGHT, `M0 ${HEIGHT}${steps}V${HEIGHT}z`),
    );
  }
}
