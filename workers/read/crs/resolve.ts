import type { Position } from 'geojson';
import { LRUCache } from 'lru-cache';
import { WORLD_SIZE, xToLongitude, yToLatitude } from '../../common/mercator.js';
import { loadProj4 } from './catalog.js';
import { readDefinition, unknownCrs } from './definition.js';
import { toProjection, type Projection } from './projection.js';
import type { Region } from './regions.js';

export interface Crs {
  name: string;
  isProjected: boolean;
  /** Whether the projection runs on across 180°, so that edges there take the short way. */
  spansAntimeridian: boolean;
  /** Whether data may well lie so near its origin that the coordinates could pass for degrees. */
  mayLookLikeDegrees?: boolean;
  /** Works in place, and returns false if the position is nowhere. Absent if there is nothing to do. */
  toDegrees?: (position: Position) => boolean;
}

const WGS84_CODES = [4326, 4979];
const WEB_MERCATOR_CODES = [3857, 3785, 900913, 102100, 102113];
const EQUATOR_RADIUS = 6378137;
const WORLD_PER_METRE = WORLD_SIZE / (2 * Math.PI * EQUATOR_RADIUS);

// The values of proj4's datum_type.
const GRID_SHIFT = 3;
const NO_DATUM = 5;

/** A registered grid with a false origin this far from its centre has no data around 0, 0. */
const FALSE_ORIGIN_METRES = 10_000;

const resolved = new LRUCache<string, Crs>({ max: 100 });
let last: { stated: string; crs: Crs } | undefined;

/** Throws if the CRS is not known well enough to put data in its place. */
export function resolveCrs(stated: string): Crs {
  if (last?.stated !== stated) {
    last = { stated, crs: resolved.get(stated) ?? createCrs(stated) };
    resolved.set(stated, last.crs);
  }
  return last.crs;
}

export function isProjected(stated: string): boolean {
  return resolveCrs(stated).isProjected;
}

function createCrs(stated: string): Crs {
  const definition = readDefinition(stated);
  const { name, code = 0 } = definition;
  const plain = { name, isProjected: false, spansAntimeridian: false };
  if (WGS84_CODES.includes(code)) return plain;
  if (WEB_MERCATOR_CODES.includes(code))
    return { ...plain, isProjected: true, toDegrees: fromWebMercator };

  const projection = toProjection(definition);
  checkUsable(projection, name);
  const isProjected = projection.projName !== 'longlat';
  if (!isProjected && !projection.datum.datum_params?.some(Boolean) && !projection.from_greenwich)
    return plain;
  const converter = loadProj4()(projection);
  const [east, west] = [179.9999, -179.9999].map((x) => converter.forward([x, 45]));
  const spansAntimeridian = isProjected && Math.hypot(east[0] - west[0], east[1] - west[1]) < 1000;
  // A world map's edge may lie a hair past 180°, and must not come back on the other side.
  if (!spansAntimeridian && !projection.long0) projection.over = true;
  const scale = projection.isInGrads ? 0.9 : 1;
  // Positive Krovak coordinates are a southing and a smaller westing, which few definitions say.
  const isKrovak = /krovak/i.test(projection.projName);
  // At a pole both axes point south, and are still easting and northing.
  const isTurned = /[ws]/.test(projection.axis) && !projection.axis.startsWith('ss');
  const { region, x0 = 0, y0 = 0 } = projection;
  return {
    name,
    isProjected,
    spansAntimeridian,
    mayLookLikeDegrees: !code || Math.hypot(x0, y0) < FALSE_ORIGIN_METRES,
    toDegrees(position) {
      const [x, y] = position;
      if (!Number.isFinite(x + y)) return false;
      const place =
        isKrovak && x > 0 && y > 0
          ? converter.inverse([-Math.min(x, y), -Math.max(x, y)])
          : converter.inverse([x * scale, y * scale], isTurned);
      position[0] = isProjected
        ? place[0]
        : place[0] + 360 * Math.round((x * scale - place[0]) / 360);
      position[1] = place[1];
      if (!Number.isFinite(place[0] + place[1])) return false;
      if (region) checkWithin(region, place, name);
      return true;
    },
  };
}

function checkWithin([west, south, east, north]: Region, [x, y]: Position, name: string): void {
  if (x >= west && x <= east && y >= south && y <= north) return;
  const place = `[${x.toFixed(2)}, ${y.toFixed(2)}]`;
  throw unknownCrs(name, `has a datum whose shift to WGS 84 (+towgs84) is not known at ${place}`);
}

function checkUsable({ projName, datum }: Projection, name: string): void {
  if (projName === 'identity' || projName === 'geocent')
    throw unknownCrs(name, 'is not that of a map of the Earth');
  if (datum.datum_type === GRID_SHIFT) {
    if (datum.grids?.every(({ isNull }) => isNull)) return;
    throw unknownCrs(
      name,
      'needs grid files for its datum, and +towgs84 is the only shift on offer',
    );
  }
  // Datums on the ellipsoid of WGS 84 agree with it to a metre or two, and world maps use a sphere.
  const isModern =
    Math.abs(datum.a - EQUATOR_RADIUS) < 3 ||
    (datum.es === 0 && Math.abs(datum.a - EQUATOR_RADIUS) < 1e4);
  if (datum.datum_type === NO_DATUM && !isModern) {
    throw unknownCrs(name, 'has a datum whose shift to WGS 84 (+towgs84) is not known');
  }
}

function fromWebMercator(position: Position): boolean {
  position[0] = xToLongitude(position[0] * WORLD_PER_METRE);
  position[1] = yToLatitude(-position[1] * WORLD_PER_METRE);
  return Math.abs(position[0]) <= 540;
}
