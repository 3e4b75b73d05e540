import { createRequire } from 'node:module';
import type proj4 from 'proj4';

// A feature may name its CRS in the middle of a batch, so these lazy imports must be synchronous.
const require = createRequire(import.meta.url);

interface EsriSystem {
  wkid: number;
  latestWkid: number;
  wkt: string;
  description: string;
}

export function loadProj4(): typeof proj4 {
  return require('proj4') as typeof proj4;
}

/** The PROJ text of an EPSG code. The list has datum shifts, but lacks the codes since 2015. */
export function projTextOf(code: number): string | undefined {
  const list = require('proj4-list') as Record<string, [string, string] | undefined>;
  return list[`EPSG:${code}`]?.[1].trim() || undefined;
}

/** The WKT of an EPSG or Esri code. This list is current and large, but has no datum shifts. */
export function wktOf(code: number): string | undefined {
  const list = require('@esri/proj-codes') as { lookup(code: number): EsriSystem | undefined };
  return list.lookup(code)?.wkt;
}

/** The code of a projected system whose WKT is, but for its numbers' spelling, the one that Esri has. */
export function codeOfWkt(wkt: string): number | undefined {
  const { ProjectedCoordinateSystems: systems } =
    require('@esri/proj-codes/pe_list_projcs.json') as Record<string, EsriSystem[]>;
  const round = (text: string): string =>
    text.replace(/-?\d+\.\d+/g, (number) => Number(number).toPrecision(9));
  const head = wkt.slice(0, wkt.indexOf(',') + 1);
  return systems.find((one) => one.wkt.startsWith(head) && round(one.wkt) === round(wkt))
    ?.latestWkid;
}

/** The EPSG codes of the geographic systems on a datum, by any of the names that WKT gives it. */
export function codesOnDatum(names: string[]): number[] {
  const { GeographicCoordinateSystems: systems } =
    require('@esri/proj-codes/pe_list_geogcs.json') as Record<string, EsriSystem[]>;
  const wanted = names.map(spell);
  return systems
    .filter(({ wkt, description }) =>
      [description, ...namesIn(wkt)].some((name) => wanted.includes(spell(name))),
    )
    .map(({ latestWkid }) => latestWkid);
}

/** The names of the geographic system and the datum in WKT, or all the names in PROJJSON. */
export function namesIn(wkt: string): string[] {
  const names = wkt.startsWith('{')
    ? wkt.matchAll(/"name":\s*"([^"]*)"/g)
    : wkt.matchAll(/\b(?:GEOGCS|(?:BASE)?GEO[GD]CRS|DATUM)\s*[[(]\s*"([^"]*)"/gi);
  return [...names].map((match) => match[1]);
}

function spell(name: string): string {
  return name
    .toLowerCase()
    .replace(/^(d|gcs)_/, '')
    .replace(/[^a-z\d+]/g, '');
}
