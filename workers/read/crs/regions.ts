// proj4 has one shift to WGS 84 for each datum. For the datums here, it would put some of their
// data more than 50 m from where every published shift puts it. The figures are those of EPSG.
import type { Projection } from './projection.js';

/** West, south, east and north, in degrees. */
export type Region = readonly [number, number, number, number];

const AUSTRIA = '577.326,90.129,463.919,5.137,1.474,5.297,2.4232';
const YUGOSLAVIA = '682,-203,480';
const YUGOSLAV_SCALE = 0.9999;
const MIDWAY = '403,-81,277';

/** By the translation of a shift, in whole metres. */
const REGIONS = new Map<string, Region>([
  ['-8,160,176', [-180, 5, -40, 90]], // NAD27, less the far Aleutians
  ['577,90,464', [9, 46.3, 17.5, 49.3]], // MGI in Austria
  ['214,804,268', [93, 9, 102, 29]], // Kalianpur 1937 in Myanmar
  ['-308,265,-363', [-93, -57, -55, 16]], // PSAD56, less Brazil's shelf
  ['-253,-148,387', [50.7, 22, 60, 27.5]], // Nahrwan 1967 from Qatar eastwards
  ['166,216,180', [-140.4, -9.1, -139.9, -8.6]], // IGN72 on Nuku Hiva itself
]);

/** A shift, as for +towgs84, that suits the system better than the one it was given. */
export function betterShiftOf(projection: Projection): string | undefined {
  // MGI differs by 300 m between its two countries, whose grids differ in scale.
  const isYugoslav = projection.k0 === YUGOSLAV_SCALE;
  switch (translationOf(projection)) {
    case '577,90,464':
      return isYugoslav ? YUGOSLAVIA : undefined;
    case YUGOSLAVIA:
      return projection.from_greenwich && !isYugoslav ? AUSTRIA : undefined;
    case '912,-58,1227': // It was superseded, being a kilometre off.
      return MIDWAY;
    default:
      return undefined;
  }
}

/** Where the system's shift holds, if that is not everywhere that its datum is used. */
export function regionOf(projection: Projection): Region | undefined {
  return REGIONS.get(translationOf(projection));
}

function translationOf({ datum }: Projection): string {
  return datum.datum_params?.slice(0, 3).map(Math.round).join() ?? '';
}
