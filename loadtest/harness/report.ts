import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';

export type Row = Record<string, string | number | undefined>;

export type Target = { measure: string; value: number; unit?: string } & (
  { atLeast: number } | { atMost: number }
);

export function describeMachine(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const system = `${process.platform} ${process.arch}, Node ${process.versions.node}`;
  const load = `load average ${loadavg()[0].toFixed(2)}`;
  return `${cpus()[0].model}, ${availableParallelism()} cores, ${memory}, ${system}, ${load}`;
}

/** Three significant digits, but every digit before the point. */
export function formatNumber(value: number): string {
  const digits =
    Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 };
  return value.toLocaleString('en-US', digits);
}

/** Prints results as Markdown, and collects targets for one table at the end. */
export class Report {
  private readonly targets: Row[] = [];

  note(text: string): void {
    console.log(`\n${text}`);
  }

  /** The keys of the rows are the column headings. */
  table(title: string, rows: Row[]): void {
    if (rows.length === 0) return;
    const headings = [...new Set(rows.flatMap((row) => Object.keys(row)))];
    const columns = headings.map((heading) => formatColumn(heading, rows));
    const lines = columns[0].map(
      (_, line) => `| ${columns.map((cells) => cells[line]).join(' | ')} |`,
    );
    this.note(`${title}\n\n${lines.join('\n')}`);
  }

  target(target: Target): void {
    const { measure, value, unit = '' } = target;
    const [sign, limit, met] =
      'atLeast' in target
        ? ['≥', target.atLeast, value >= target.atLeast]
        : ['≤', target.atMost, value <= target.atMost];
    this.targets.push({
      measure,
      measured: formatNumber(value) + unit,
      target: `${sign} ${formatNumber(limit)}${unit}`,
      result: met ? 'met' : 'MISSED',
    });
  }

  /** Returns whether all were met. */
  printTargets(): boolean {
    this.table('## Targets', this.targets);
    return this.targets.every(({ result }) => result === 'met');
  }
}

function formatColumn(heading: string, rows: Row[]): string[] {
  const values = rows.map((row) => row[heading] ?? '');
  const numeric = values.some((value) => typeof value === 'number');
  const cells = values.map((value) => (typeof value === 'number' ? formatNumber(value) : value));
  const width = Math.max(3, heading.length, ...cells.map((cell) => cell.length));
  const rule = (numeric ? ':' : '').padStart(width, '-');
  return [heading, rule, ...cells].map((cell) =>
    numeric ? cell.padStart(width) : cell.padEnd(width),
  );
}
