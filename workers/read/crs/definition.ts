import { createRequire } from 'node:module';
import type proj4 from 'proj4';
import { UserError } from '../../common/errors.js';
import { isObject, parseJsonColumn } from '../json/parse.js';
import { codesOnDatum, namesIn, projTextOf, wktOf } from './catalog.js';

const require = createRequire(import.meta.url);

/** "27700", "EPSG:27700", "EPSG:27700+5701", and the URNs and URLs of the OGC. */
const CODE = /^(?:\S*(?:EPSG|ESRI)(?:\S*[:/#])? ?)?(\d+)(?:\+\d+)?$/i;
const LON_LAT = /^(?:\S*CRS:?8[34]h?|WGS ?(?:19)?84)$/i;
const LAST_AUTHORITY = /\b(?:AUTHORITY|ID)\s*\[\s*"EPSG"\s*,\s*"?(\d+)"?\s*\]\s*\]$/i;
const WEB_MERCATOR =
  /Mercator_Auxiliary_Sphere|Pseudo.?Mercator|Web.?Mercator|Popular.Visualisation/i;

/** NAD27 needs grid files, which we do not ship. This is its mean shift in the 48 states (EPSG:1173). */
const NAD27 = '+ellps=clrk66 +towgs84=-8,160,176';

/** What a CRS is called, and how it is defined. */
export interface Definition {
  name: string;
  /** Its EPSG or Esri code. */
  code?: number;
  /** WKT, PROJJSON or PROJ text. */
  text?: string;
}

/** The parts of proj4's projections that its types leave out. */
export interface Projection extends InstanceType<typeof proj4.Proj> {
  projName: string;
  over?: boolean;
  to_meter?: number;
  long0?: number;
  from_greenwich?: number;
  datum: InstanceType<typeof proj4.Proj>['datum'] & {
    datum_params?: number[];
    grids?: { isNull: boolean }[];
  };
}

export function loadProj4(): typeof proj4 {
  return require('proj4') as typeof proj4;
}

/** `stated` is a code, a text that defines the CRS, or a code followed by such a text. */
export function readDefinition(stated: string): Definition {
  const whole = stated.trim();
  if (LON_LAT.test(whole)) return { name: 'EPSG:4326', code: 4326 };
  const [, label, rest] = /^(\w+:\d+)\s+(.+)$/s.exec(whole) ?? [];
  const code = codeIn(label ?? whole);
  if (code !== undefined)
    return {
      name: `${code > 32767 && /esri/i.test(label ?? whole) ? 'ESRI' : 'EPSG'}:${code}`,
      code,
      text: rest,
    };
  const text = rest ?? whole;
  const json = text.startsWith('{') ? parseJsonColumn(text) : undefined;
  const id = isObject(json) && isObject(json.id) ? json.id : {};
  if (id.code === 'CRS84') return readDefinition(id.code);
  const own = Number(id.authority === 'EPSG' ? id.code : LAST_AUTHORITY.exec(text)?.[1]);
  if (own) return { name: `EPSG:${own}`, code: own, text };
  const title = isObject(json)
    ? String(json.name)
    : (/^\w+\s*[[(]\s*"([^"]*)"/.exec(text)?.[1] ?? text);
  const name = JSON.stringify(title.slice(0, 100));
  return {
    name,
    text,
    code: WEB_MERCATOR.test(text) && /WGS|Popular/i.test(text) ? 3857 : undefined,
  };
}

function codeIn(label: string): number | undefined {
  const match = label.length < 200 ? CODE.exec(label) : null;
  return match ? Number(match[1]) : undefined;
}

export function toProjection({ name, code, text }: Definition): Projection {
  const source = (code && projTextOf(code)) || text || (code && wktOf(code));
  if (!source) throw unknownCrs(name, 'is unknown');
  if (source.startsWith('+')) return parse(source.replace(/\+datum=NAD27/i, NAD27), name);

  const projection = parse(source, name);
  if (/\bTOWGS84\b|\bBOUNDCRS\b|"BoundCRS"/i.test(source)) return projection;
  // Most WKT only names its datum, and proj4 takes one that it does not know for WGS 84.
  const names = source.startsWith('{')
    ? [...source.matchAll(/"name":\s*"([^"]*)"/g)].map((match) => match[1])
    : namesIn(source);
  for (const code of codesOnDatum(names)) {
    const geographic = projTextOf(code);
    if (!geographic || !/\+towgs84|\+datum/.test(geographic)) continue;
    const { datum } = toProjection({ name, code });
    if (Math.abs(datum.a - projection.datum.a) < 1) return Object.assign(projection, { datum });
  }
  return projection;
}

function parse(source: string, name: string): Projection {
  try {
    const { Proj } = loadProj4();
    return new Proj(source.startsWith('{') ? (JSON.parse(source) as string) : source) as Projection;
  } catch {
    throw unknownCrs(name, 'is unknown, or uses a projection that proj4 does not have');
  }
}

export function unknownCrs(name: string, fault: string): UserError {
  return new UserError(
    `the CRS ${name} ${fault}; set the source's "crs" to an EPSG code or to PROJ text, or convert the data to EPSG:4326`,
  );
}
