import { clamp } from '../../workers/common/numbers.js';
import { readProgress } from '../../workers/common/progress.js';
import type { Context } from '../context.js';
import { formatCount } from '../format.js';

const BAR_WIDTH = 24;
const REDRAW_MS = 200;

export interface Bar {
  fraction: number;
  label: string;
}

/**
 * Keeps a bar on the terminal's last line for as long as `read` gives one, and until the function
 * returned is called. Anywhere but on a terminal it does nothing.
 */
export function showBar(read: () => Bar | undefined, terminal = process.stderr): () => void {
  if (!terminal.isTTY) return () => {};
  let isShown = false;
  const draw = (bar?: Bar): void => {
    // A line that wraps could not be drawn over.
    const line = bar ? render(bar).slice(0, (terminal.columns || 80) - 1) : '';
    if (bar || isShown) terminal.write(`\r\x1b[K${line}`);
    isShown = bar !== undefined;
  };
  const timer = setInterval(() => draw(read()), REDRAW_MS).unref();
  return () => {
    clearInterval(timer);
    draw();
  };
}

function render({ fraction, label }: Bar): string {
  const done = clamp(fraction, 0, 1);
  const bar = '█'.repeat(Math.round(done * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
  return `${bar} ${String(Math.floor(done * 100)).padStart(3)}% ${label}`;
}

/** The bar of the load that has run longest, while any runs. */
export function loadsBar({ loads }: Context): Bar | undefined {
  const [first] = loads;
  if (!first) return undefined;
  const [progress, name] = first;
  const { fraction, features } = readProgress(progress);
  const others = loads.size > 1 ? `, and ${formatCount(loads.size - 1, 'more source')}` : '';
  return { fraction, label: `${name}: ${formatCount(features, 'feature')}${others}` };
}
