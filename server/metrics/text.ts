/**
 * Prometheus's text format, version 0.0.4. prom-client would add some 30 ms to start-up, and hashes
 * an object of labels at every observation; here that is an increment in an array.
 */

/** Labels as they stand between the braces, and a value. No label holds a user's text. */
export type Sample = [labels: string, value: number];

/** In milliseconds. */
const BOUNDS = [
  0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000,
];

/** Takes milliseconds and shows seconds. */
export class Histogram {
  private readonly counts = new Float64Array(BOUNDS.length + 1);
  private sumMs = 0;

  observe(ms: number): void {
    let bucket = 0;
    while (bucket < BOUNDS.length && ms > BOUNDS[bucket]) bucket++;
    this.counts[bucket]++;
    this.sumMs += ms;
  }

  lines(name: string, labels: string): string[] {
    let count = 0;
    const buckets = Array.from(this.counts, (inBucket, i) => {
      const le = `le="${i < BOUNDS.length ? BOUNDS[i] / 1000 : '+Inf'}"`;
      return line(`${name}_bucket`, [labels ? `${labels},${le}` : le, (count += inBucket)]);
    });
    const sum = line(`${name}_sum`, [labels, this.sumMs / 1000]);
    return [...buckets, sum, line(`${name}_count`, [labels, count])];
  }
}

export function label(name: string, value: string | number): string {
  return `${name}=${JSON.stringify(String(value))}`;
}

export function counter(name: string, help: string, samples: number | Sample[]): string {
  return family(name, 'counter', help, plainLines(name, samples));
}

export function gauge(name: string, help: string, samples: number | Sample[]): string {
  return family(name, 'gauge', help, plainLines(name, samples));
}

export function histogram(name: string, help: string, series: [string, Histogram][]): string {
  const lines = series.flatMap(([labels, values]) => values.lines(name, labels));
  return family(name, 'histogram', help, lines);
}

function plainLines(name: string, samples: number | Sample[]): string[] {
  const list: Sample[] = typeof samples === 'number' ? [['', samples]] : samples;
  return list.map((sample) => line(name, sample));
}

function line(name: string, [labels, value]: Sample): string {
  return `${name}${labels && `{${labels}}`} ${value}`;
}

function family(name: string, type: string, help: string, lines: string[]): string {
  return [`# HELP ${name} ${help}`, `# TYPE ${name} ${type}`, ...lines, ''].join('\n');
}
