export type Format =
  | 'geojson'
  | 'topojson'
  /** GeoJSON, TopoJSON or no geographic data at all: only the content tells. */
  | 'json'
  | 'csv'
  | 'shapefile'
  | 'zip'
  | 'geopackage'
  | 'flatgeobuf'
  | 'geoparquet';

const FORMATS = new Map<string, Format>([
  ['geojson', 'geojson'],
  ['geojsonl', 'geojson'],
  ['geojsons', 'geojson'],
  ['geojsonseq', 'geojson'],
  ['ndgeojson', 'geojson'],
  ['geo.json', 'geojson'],
  ['geojsonl.json', 'geojson'],
  ['topojson', 'topojson'],
  ['topo.json', 'topojson'],
  ['json', 'json'],
  ['ndjson', 'json'],
  ['jsonl', 'json'],
  ['csv', 'csv'],
  ['tsv', 'csv'],
  ['shp', 'shapefile'],
  ['zip', 'zip'],
  ['shp.zip', 'zip'],
  ['shz', 'zip'],
  ['gpkg', 'geopackage'],
  ['fgb', 'flatgeobuf'],
  ['parquet', 'geoparquet'],
  ['geoparquet', 'geoparquet'],
]);

const TEXT_FORMATS: readonly Format[] = ['geojson', 'topojson', 'json', 'csv'];

/** The endings of the files beside a .shp that are read with it. */
export const SHAPEFILE_PARTS = ['dbf', 'shx', 'prj', 'cpg'] as const;

/** For messages. */
export const FORMAT_NAMES =
  'GeoJSON, GeoJSONSeq, TopoJSON, CSV, TSV, Shapefile, GeoPackage, FlatGeobuf or GeoParquet';

export interface FileKind {
  format: Format;
  /** The file's name without its ending, which names its source. */
  stem: string;
  /** In lower case, with neither the first dot nor `.gz`. */
  ending: string;
  gzipped: boolean;
}

export function isUrl(input: string): boolean {
  return /^https?:\/\//i.test(input);
}

/** An input as messages may show it: a URL's credentials and query often hold secrets. */
export function displayName(input: string): string {
  return isUrl(input) ? input.replace(/\/\/[^/?#]*@/, '//').replace(/[?#].*/s, '') : input;
}

/** The last part of a path, or of a URL's path. */
export function fileNameOf(input: string): string {
  const name = displayName(input).split(/[/\\]/).at(-1) ?? '';
  if (!isUrl(input)) return name;
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

/** What the ending of a path or URL says, in any case; undefined if it is not that of a data file. */
export function fileKindOf(input: string): FileKind | undefined {
  const name = fileNameOf(input).trim();
  const gzipped = /\.gz$/i.test(name);
  const parts = (gzipped ? name.slice(0, -3) : name).split('.');
  for (const length of [2, 1]) {
    const stem = parts.slice(0, -length).join('.').trim();
    const ending = parts.slice(-length).join('.').trim().toLowerCase();
    const format = FORMATS.get(ending);
    if (!stem || !format || (gzipped && !TEXT_FORMATS.includes(format))) continue;
    return { format, stem, ending, gzipped };
  }
  return undefined;
}

/** Whether a file found in a folder is worth opening. Hidden files and Office lock files are not. */
export function isDataFile(path: string): boolean {
  return !/^(\.|~\$)/.test(fileNameOf(path)) && fileKindOf(path) !== undefined;
}

/** Whether `path` holds part of the data of `dataFile`, so that a change to it calls for a reload. */
export function isSideFileOf(dataFile: string, path: string): boolean {
  const format = fileKindOf(dataFile)?.format;
  if (format === 'geopackage') return path === `${dataFile}-wal`;
  if (format !== 'shapefile' && format !== 'csv') return false;
  const stem = dataFile.replace(/[^.]*$/, '').toLowerCase();
  const endings: readonly string[] = format === 'csv' ? ['prj'] : SHAPEFILE_PARTS;
  return endings.some((ending) => path.toLowerCase() === stem + ending);
}
