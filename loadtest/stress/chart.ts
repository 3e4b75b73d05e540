export type Point = [seconds: number, value: number];

export interface Panel {
  title: string;
  logarithmic?: boolean;
  /** One for each of the chart's names. */
  lines: Point[][];
}

export interface Chart {
  title: string;
  names: string[];
  seconds: number;
  /** A moment to point out in every panel. */
  mark: { at: number; label: string };
  panels: Panel[];
}

const WIDTH = 760;
const LEFT = 64;
const RIGHT = WIDTH - 24;
const HEADER = 96;
const PANEL_HEIGHT = 130;
const PANEL_GAP = 44;
const COLOURS = ['#0072b2', '#d55e00'];

/** Draws panels above one another on a shared time axis, as SVG. */
export function drawChart(chart: Chart): string {
  const { title, names, seconds, mark, panels } = chart;
  const topOf = (index: number): number => HEADER + index * (PANEL_HEIGHT + PANEL_GAP);
  const bottom = topOf(panels.length) - PANEL_GAP;
  const height = bottom + 36;
  const xOf = (at: number): number => Math.round(LEFT + (at / seconds) * (RIGHT - LEFT));
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12" fill="#333">`,
    `<title>${title}</title>`,
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    text(LEFT, 28, title, 'font-size="17" font-weight="bold"'),
    ...names.flatMap((name, i) => [
      `<path d="M${LEFT + i * 120} 49h22" stroke="${COLOURS[i]}" stroke-width="3"/>`,
      text(LEFT + i * 120 + 28, 53, name),
    ]),
    ...panels.flatMap((panel, i) => [
      `<path d="M${xOf(mark.at)} ${topOf(i)}v${PANEL_HEIGHT}" stroke="#999" stroke-dasharray="3 3"/>`,
      ...drawPanel(panel, topOf(i), xOf),
    ]),
    text(xOf(mark.at), HEADER - 8, mark.label, 'text-anchor="middle"'),
    ...linearTicks(seconds, 10)
      .filter((at) => at <= seconds)
      .map((at) => text(xOf(at), bottom + 20, `${at} s`, 'text-anchor="middle"')),
    '</svg>\n',
  ].join('\n');
}

function drawPanel(panel: Panel, top: number, xOf: (at: number) => number): string[] {
  const values = panel.lines.flat().map(([, value]) => value);
  const ticks = panel.logarithmic ? powersOfTen(values) : linearTicks(Math.max(...values), 5);
  const scale = panel.logarithmic ? Math.log10 : (value: number): number => value;
  const [low, high] = [scale(ticks[0]), scale(ticks.at(-1)!)];
  const yOf = (value: number): number =>
    Math.round(top + PANEL_HEIGHT * (1 - (scale(value) - low) / (high - low)));
  return [
    text(LEFT, top - 10, panel.title, 'font-weight="bold"'),
    ...ticks.flatMap((tick) => [
      `<path d="M${LEFT} ${yOf(tick)}H${RIGHT}" stroke="#e3e3e3"/>`,
      text(LEFT - 8, yOf(tick) + 4, tick.toLocaleString('en-US'), 'text-anchor="end"'),
    ]),
    ...panel.lines.map((line, i) => {
      const points = line.map(([at, value]) => `${xOf(at)},${yOf(value)}`).join(' ');
      return `<polyline points="${points}" fill="none" stroke="${COLOURS[i]}" stroke-width="2"/>`;
    }),
  ];
}

/** Round numbers from 0 to just past `max`, in at most `steps` steps. */
function linearTicks(max: number, steps: number): number[] {
  const magnitude = 10 ** Math.floor(Math.log10(max / steps));
  const step = [1, 2, 5, 10].map((n) => n * magnitude).find((size) => size * steps >= max)!;
  return Array.from({ length: Math.ceil(max / step) + 1 }, (_, i) => i * step);
}

function powersOfTen(values: number[]): number[] {
  const low = Math.floor(Math.log10(Math.min(...values)));
  const high = Math.floor(Math.log10(Math.max(...values))) + 1;
  return Array.from({ length: high - low + 1 }, (_, i) => 10 ** (low + i));
}

function text(x: number, y: number, content: string, attributes = ''): string {
  return `<text x="${x}" y="${y}" ${attributes}>${content}</text>`;
}
