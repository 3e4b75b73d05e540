import type proj4 from 'proj4';
import { codeOfWkt, codesOnDatum, loadProj4, namesIn, projTextOf, wktOf } from './catalog.js';
import { unknownCrs, type Definition } from './definition.js';
import { betterShiftOf, regionOf, type Region } from './regions.js';

type Proj = InstanceType<typeof proj4.Proj>;

/** With the members that proj4's types leave out. */
export interface Projection extends Proj {
  projName: string;
  over?: boolean;
  long0?: number;
  lat0?: number;
  lat_ts?: number;
  x0?: number;
  y0?: number;
  from_greenwich?: number;
  datum: Proj['datum'] & { datum_params?: number[]; grids?: { isNull: boolean }[] };
  /** Ours: proj4 takes every geographic system to be in degrees. */
  isInGrads?: boolean;
  /** Ours: outside it, the shift that we chose is wrong. */
  region?: Region;
}

/** NAD27 needs grid files, which we do not ship. This is its mean shift in the 48 states (EPSG:1173). */
const NAD27 = '+ellps=clrk66 +towgs84=-8,160,176';

/** On an ellipsoid these land kilometres off. The atlas's .prj leaves out that it means a sphere. */
const ONLY_ON_A_SPHERE =
  /\+proj=(ortho|mill|vandg)\b|"(Orthographic|Miller.Cylindrical|Van.?der.?Grinten.?I?)"|US_National_Atlas/i;
/** Withdrawn codes that the list of PROJ texts and EPSG define differently. */
const DISPUTED_CODES = [2155, 2171, 2194, 2934, 3349, 4088];

/** In WKT 2 and PROJJSON, proj4 takes this angle for absent if it is zero. */
const ZERO_SKEW = /(?<name>Rectified to Skew Grid",\s*(?:"value":\s*)?)0(?:\.0+)?(?=\s*[,\]}])/;

const STATES_ITS_SHIFT = /\btowgs84\b|\bBOUNDCRS\b/i;
const NEEDS_NO_LOOKUP = /\+datum=|\+towgs84=0,0,0\b/;

export function toProjection({ name, code, text }: Definition): Projection {
  if (code && DISPUTED_CODES.includes(code)) {
    throw unknownCrs(name, 'is withdrawn, and programs disagree on what it means');
  }
  const listed = code ? projTextOf(code) : undefined;
  const describe = (): string | undefined => text ?? (code ? wktOf(code) : undefined);
  const source = listed ? withoutGrids(listed) : describe();
  if (!source) throw unknownCrs(name, 'is unknown');
  const projection = parse(source);
  if (!projection) {
    const known = listed || source.startsWith('+') ? undefined : codeOfWkt(source);
    if (known && projTextOf(known)) return toProjection({ name, code: known, text });
    throw unknownCrs(name, 'is unknown, or uses a projection that proj4 does not have');
  }
  if (projection.datum.es !== 0 && ONLY_ON_A_SPHERE.test(source)) {
    throw unknownCrs(name, 'uses a projection that proj4 has only for a sphere');
  }
  if (!listed && STATES_ITS_SHIFT.test(source)) return projection;
  if (!listed || !NEEDS_NO_LOOKUP.test(source)) {
    const description = describe() ?? '';
    projection.datum = findDatum(description, projection.datum.a) ?? projection.datum;
    projection.isInGrads = projection.projName === 'longlat' && /"grad"/i.test(description);
  }
  const shift = betterShiftOf(projection);
  const { a, b } = projection.datum;
  if (shift) projection.datum = parse(`+proj=longlat +a=${a} +b=${b} +towgs84=${shift}`)!.datum;
  projection.region = regionOf(projection);
  return projection;
}

/** Most definitions only name their datum, and proj4 takes one that it does not know for WGS 84. */
function findDatum(description: string, radius: number): Projection['datum'] | undefined {
  const names = namesIn(description);
  for (const code of names.length > 0 ? codesOnDatum(names) : []) {
    const listed = withoutGrids(projTextOf(code) ?? wktOf(code) ?? '');
    const datum = parse(listed)?.datum;
    // proj4's own table of shifts is newer than the list's.
    const newer = listed.includes('+datum=')
      ? undefined
      : parse(`+proj=longlat +datum=EPSG_${code} +a=${radius} +b=${datum?.b ?? radius}`)?.datum;
    const best = newer?.datum_params ? newer : datum;
    if (best?.datum_params && Math.abs(best.a - radius) < 1) return best;
  }
  return undefined;
}

function withoutGrids(text: string): string {
  return text.includes('+towgs84') ? text.replace(/\+nadgrids=\S+/, '') : text;
}

function parse(source: string): Projection | undefined {
  const { Proj } = loadProj4();
  try {
    const text = respell(source);
    const definition = text.startsWith('{') ? (JSON.parse(text) as string) : text;
    const projection = new Proj(definition) as Projection;
    // proj4 takes the standard parallel of a Mercator projection for its origin.
    if (/"Mercator(_2SP)?"\].*"standard_parallel_1"/is.test(source) && !projection.lat_ts) {
      Object.assign(projection, { lat_ts: projection.lat0, lat0: 0 }).init();
    }
    return projection;
  } catch {
    return undefined;
  }
}

/** Puts what proj4 would misread into words that it knows. Its "South_Pole" serves for either pole. */
function respell(source: string): string {
  return source
    .replace(/\+datum=NAD27/i, NAD27)
    .replace(/Polar_Stereographic_Variant_B|Stereographic_North_Pole/, 'Stereographic_South_Pole')
    .replace('Azimuth of initial line', 'Azimuth at projection centre')
    .replace('Scale factor on initial line', 'Scale factor at projection centre')
    .replace(ZERO_SKEW, '$<name>0.000000000001')
    .replace('Longitude_Of_Origin', 'Central_Meridian');
}
