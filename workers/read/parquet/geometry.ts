import type { Geometry, Position } from 'geojson';
import type { FileMetaData, SchemaElement } from 'hyparquet';
import { UserError } from '../../common/errors.js';
import { takeShortWay } from '../geometry/antimeridian.js';
import { parseWkb } from '../geometry/wkb.js';

/** The "geo" entry of GeoParquet 1.1. */
interface GeoMetadata {
  primary_column?: string;
  columns?: Record<string, GeoColumn>;
}

interface GeoColumn {
  encoding?: string;
  crs?: object | string | null;
  edges?: string;
  covering?: { bbox?: { xmin?: string[] } };
}

export interface GeometryColumn {
  name: string;
  crs: string | undefined;
  /** All geometry columns, and the boxes that index them: none is a property. */
  hidden: string[];
  decode(value: unknown): Geometry | null;
}

const NATIVE_TYPES = ['Point', 'LineString', 'Polygon'].flatMap((type) => [type, `Multi${type}`]);

/** Undefined for a table without geometry. */
export function findGeometry(
  metadata: FileMetaData,
  elements: SchemaElement[],
  wanted?: string,
): GeometryColumn | undefined {
  const entry = (name: string): string | undefined =>
    metadata.key_value_metadata?.find(({ key }) => key === name)?.value;
  const geo = JSON.parse(entry('geo') ?? '{}') as GeoMetadata;
  const columns = new Map(Object.entries(geo.columns ?? {}));
  // Parquet has since gained geometry types of its own.
  for (const { name, logical_type: logical } of elements) {
    if (columns.has(name) || (logical?.type !== 'GEOMETRY' && logical?.type !== 'GEOGRAPHY'))
      continue;
    const crs = logical.crs?.startsWith('projjson:') ? entry(logical.crs.slice(9)) : logical.crs;
    const edges = logical.type === 'GEOGRAPHY' ? 'spherical' : 'planar';
    columns.set(name, { crs: crs?.replace(/^srid:/, '') || undefined, edges });
  }
  const names = [...columns.keys()];
  if (names.length === 0) return undefined;
  const name = wanted ?? geo.primary_column ?? names[0];
  const column = columns.get(name);
  if (!column || !elements.some((element) => element.name === name)) {
    throw new UserError(`there is no geometry column "${name}"; there is ${names.join(', ')}`);
  }
  // An absent CRS means degrees, and a null one that it is not known.
  const { crs = 'OGC:CRS84', encoding = 'WKB', edges = 'planar' } = column;
  const decode = decoderOf(encoding);
  return {
    name,
    crs: typeof crs === 'string' ? crs : crs ? JSON.stringify(crs) : undefined,
    hidden: [
      ...names,
      ...[...columns.values()].flatMap((one) => one.covering?.bbox?.xmin?.[0] ?? []),
    ],
    decode(value) {
      const geometry = value == null ? null : decode(value);
      if (edges !== 'planar') takeShortWay(geometry);
      return geometry;
    },
  };
}

function decoderOf(encoding: string): (value: unknown) => Geometry | null {
  if (encoding === 'WKB') return (value) => parseWkb(value as Uint8Array);
  const type = NATIVE_TYPES.find((name) => name.toLowerCase() === encoding);
  if (!type) throw new UserError(`the geometry encoding "${encoding}" is unknown; write it as WKB`);
  return (value) => {
    const coordinates = toCoordinates(value);
    return Number.isNaN(coordinates[0]) ? null : ({ type, coordinates } as Geometry);
  };
}

/** GeoArrow nests lists of {x, y} as GeoJSON nests positions. */
function toCoordinates(value: unknown): unknown[] | Position {
  if (Array.isArray(value)) return value.map(toCoordinates);
  const { x, y } = value as { x: number; y: number };
  return [x, y];
}
