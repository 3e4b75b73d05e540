import { execFile } from 'node:child_process';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { createGzip } from 'node:zlib';
import type { Feature, Position } from 'geojson';
import { builtFile, readFeatures, writeFeatures } from '../../data-sets/files.js';
import { featuresOf, type DataSet } from '../../data-sets/index.js';
import { positionsOf } from '../../data-sets/positions.js';

const run = promisify(execFile);

const MAX_KEYS = 12;

/** The ending of each format's file. GeoJSON is first, as the others are made from it. */
export const FORMATS = {
  geojson: 'geojson',
  'geojson.gz': 'geojson.gz',
  geojsonseq: 'geojsonl',
  topojson: 'topojson',
  csv: 'csv',
  shapefile: 'shp',
  'shapefile.zip': 'shp.zip',
  geopackage: 'gpkg',
  flatgeobuf: 'fgb',
  geoparquet: 'parquet',
};

export type FormatName = keyof typeof FORMATS;

export async function canWriteParquet(): Promise<boolean> {
  return (await run('ogr2ogr', ['--formats'])).stdout.includes('Parquet');
}

/** The set in a format, cut or repeated to about so many vertices. */
export async function formatFile(
  set: DataSet,
  vertices: number,
  format: FormatName,
): Promise<string> {
  const name = `data.${FORMATS[format]}`;
  // Each has a folder, since a Shapefile is several files.
  const folder = await builtFile(`formats-${set.name}-${vertices}-${format}`, async (path) => {
    await mkdir(path);
    const target = join(path, name);
    if (format === 'geojson') return writeFeatures(target, await tableOf(set, vertices));
    const source = await formatFile(set, vertices, 'geojson');
    if (format === 'geojson.gz')
      return pipeline(createReadStream(source), createGzip(), createWriteStream(target));
    if (format === 'topojson') return writeFile(target, toTopology(await readFeatures(source)));
    return run('ogr2ogr', [...creationOptions(set, format), target, source]);
  });
  return join(folder, name);
}

function creationOptions(set: DataSet, format: FormatName): string[] {
  if (format === 'csv') return ['-lco', `GEOMETRY=${set.name === 'cities' ? 'AS_XY' : 'AS_WKT'}`];
  return format.startsWith('shapefile') ? ['-lco', 'ENCODING=UTF-8'] : [];
}

/** What every format can hold: one kind of geometry, no ids, and the commonest keys. */
async function tableOf(set: DataSet, vertices: number): Promise<Feature[]> {
  const all = (await featuresOf(set)).filter(
    ({ geometry }) => set.name !== 'streets' || geometry.type.endsWith('LineString'),
  );
  const uses = new Map<string, number>();
  for (const { properties } of all)
    for (const key in properties) uses.set(key, (uses.get(key) ?? 0) + 1);
  const keys = [...uses]
    .sort((a, b) => b[1] - a[1])
    .slice(0, MAX_KEYS)
    .map(([key]) => key);
  const features: Feature[] = [];
  for (let count = 0, next = 0; count < vertices; next++) {
    const { geometry, properties } = all[next % all.length];
    const size = positionsOf(geometry).length;
    if (size === 0 || size > vertices / 4) continue;
    count += size;
    features.push({
      type: 'Feature',
      geometry,
      properties: Object.fromEntries(keys.map((key) => [key, properties?.[key]])),
    });
  }
  return features;
}

/** GDAL cannot write TopoJSON. Here each path is an arc of its own, so none of the work is shared. */
function toTopology(features: Feature[]): string {
  const arcs: Position[][] = [];
  const toArcs = (list: unknown[]): unknown[] =>
    Array.isArray(list[0]) && typeof list[0][0] === 'number'
      ? [arcs.push(list as Position[]) - 1]
      : list.map((member) => toArcs(member as unknown[]));
  const geometries = features.map(({ geometry, properties }) => {
    if (!('coordinates' in geometry) || geometry.type.endsWith('Point'))
      return { ...geometry, properties };
    return { type: geometry.type, arcs: toArcs(geometry.coordinates), properties };
  });
  return JSON.stringify({
    type: 'Topology',
    objects: { data: { type: 'GeometryCollection', geometries } },
    arcs,
  });
}
