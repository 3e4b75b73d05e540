import type { InputOf, LoadTasks, ResultOf } from '../../workers/protocol.js';
import { formatBytes, formatCount } from '../format.js';

type DataReport = ResultOf<LoadTasks['inspectData']>;
type TileReport = ResultOf<LoadTasks['inspectTile']>;
type ArchiveReport = ResultOf<LoadTasks['inspectArchive']>;

export type Report = DataReport | TileReport | ArchiveReport;
export type ReadOptions = Omit<InputOf<LoadTasks['inspectData']>, 'input'>;

const FIELDS_SHOWN = 20;

export function describeReport(name: string, report: Report): string {
  const kind = report.type === 'tile' ? 'vector tile' : report.format;
  const head = `${name}: ${kind}, ${formatBytes(report.bytes)}, ${formatCount(report.layers.length, 'layer')}`;
  const layers =
    report.type === 'tile'
      ? report.layers.map((layer) => describeTileLayer(layer, report.bytes))
      : report.type === 'archive'
        ? describeArchive(report)
        : report.layers.map(describeDataLayer);
  // Names come from the file, and must not drive the terminal.
  return [head, ...layers.flatMap((lines) => ['', ...lines])]
    .map((line) => line.replace(/\p{Cc}/gu, '\uFFFD'))
    .join('\n');
}

function describeDataLayer(layer: DataReport['layers'][number]): string[] {
  if ('error' in layer) return [layer.name, ...table([['error', layer.error]])];
  const kinds = layer.kinds.map((kind) => `${kind}s`).join(', ');
  return [
    layer.name,
    ...table([
      ['count', formatCount(layer.featureCount, 'feature') + (kinds && ` (${kinds})`)],
      ['CRS', layer.crs],
      ['bounds', layer.bounds?.map((degrees) => Number(degrees.toFixed(6))).join(', ') ?? 'none'],
      ...layer.notes.map((note) => ['note', note]),
      ...layer.fields.map(({ name, type }, index) => [index === 0 ? 'fields' : '', name, type]),
    ]),
  ];
}

function describeArchive(report: ArchiveReport): string[][] {
  const { contentType, tiles, minzoom, maxzoom, bounds, attribution } = report;
  const facts = table([
    ['type', contentType],
    ['count', tiles > 0 ? formatCount(tiles, 'tile') : 'unknown'],
    ['zooms', `${minzoom} to ${maxzoom}`],
    ['bounds', bounds.map((degrees) => Number(degrees.toFixed(6))).join(', ')],
    ...(attribution ? [['credit', attribution]] : []),
  ]);
  const layers = report.layers.map((layer) => [
    layer.id,
    ...table([
      ['zooms', `${layer.minzoom ?? minzoom} to ${layer.maxzoom ?? maxzoom}`],
      ...Object.entries(layer.fields).map(([name, type], index) => [
        index === 0 ? 'fields' : '',
        name,
        String(type),
      ]),
    ]),
  ]);
  return [facts, ...layers];
}

function describeTileLayer(layer: TileReport['layers'][number], tileBytes: number): string[] {
  const share = (bytes: number): string[] => [
    formatBytes(bytes),
    `${Math.round((100 * bytes) / tileBytes)}%`,
  ];
  const { points, lines, polygons } = layer.features;
  const counts = Object.entries({
    point: points,
    line: lines,
    polygon: polygons,
    vertex: layer.vertices,
  })
    .filter(([, count]) => count > 0)
    .map(([noun, count]) => formatCount(count, noun).replace('vertexs', 'vertices'));
  const hidden = layer.fields.length - FIELDS_SHOWN;
  return [
    `${layer.name}: ${[...counts, `extent ${layer.extent}`].join(', ')}`,
    ...table([
      ['total', ...share(layer.bytes.total)],
      ['geometry', ...share(layer.bytes.geometry)],
      ['ids and framing', ...share(layer.bytes.other)],
      ['properties', ...share(layer.bytes.properties)],
      ...layer.fields
        .slice(0, FIELDS_SHOWN)
        .map(({ name, bytes, distinctValues }) => [
          `  ${name}`,
          ...share(bytes),
          formatCount(distinctValues, 'value'),
        ]),
      ...(hidden > 0 ? [[`  and ${hidden} more; --json lists all`]] : []),
    ]),
  ];
}

/** The last cell of a row does not widen its column. */
function table(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    row
      .slice(0, -1)
      .forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  }
  return rows.map((row) =>
    `  ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')}`.trimEnd(),
  );
}
