import { UserError } from '../../common/errors.js';
import { isObject, parseJsonColumn } from '../json/parse.js';

/** "27700", "EPSG:27700", "EPSG:27700+5701", and the URNs and URLs of the OGC. */
const CODE = /^(?:\S*(?:EPSG|ESRI)(?:\S*[:/#])? ?)?(\d+)(?:\+\d+)?$/i;
const LON_LAT = /^(?:\S*CRS:?8[34]h?|WGS ?(?:19)?84)$/i;
const LAST_AUTHORITY = /\b(?:AUTHORITY|ID)\s*\[\s*"EPSG"\s*,\s*"?(\d+)"?\s*\]\s*\]$/i;
const WEB_MERCATOR =
  /Mercator_Auxiliary_Sphere|Pseudo.?Mercator|Web.?Mercator|Popular.Visualisation/i;

/** What a CRS is called, and how it is defined. */
export interface Definition {
  name: string;
  /** Its EPSG or Esri code. */
  code?: number;
  /** WKT, PROJJSON or PROJ text. */
  text?: string;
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

export function unknownCrs(name: string, fault: string): UserError {
  return new UserError(
    `the CRS ${name} ${fault}; set the source's "crs" to an EPSG code or to PROJ text, or convert the data to EPSG:4326`,
  );
}
