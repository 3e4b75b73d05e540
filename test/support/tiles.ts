// How tests look at tiles. Every tile that passes through here is strictly validated.
import type { Point } from './geos.js';
import { readLayers, type DecodedFeature, type DecodedLayer } from './mvt.js';
import { contains, distanceTo } from './plane.js';

export type { DecodedFeature, DecodedLayer };

export interface Address {
  z: number;
  x: number;
  y: number;
}

export interface DecodedTile {
  /** Needed by the helpers that take a longitude and a latitude. */
  address: Address | undefined;
  layers: DecodedLayer[];
  /** Those of all layers. */
  features: DecodedFeature[];
}

export interface FetchedTile extends DecodedTile {
  status: number;
  headers: Headers;
  /** Uncompressed. */
  bytes: Uint8Array;
}

/** Decodes an uncompressed tile, and throws if it breaks MVT 2.1 or GEOS rejects a polygon. */
export function decodeTile(bytes: Uint8Array, address?: Address): DecodedTile {
  const layers = readLayers(bytes);
  return { address, layers, features: layers.flatMap((layer) => layer.features) };
}

/** Fetches and decodes the tile at `…/z/x/y`. Any status but 200 and 204 throws. */
export async function fetchTile(url: string | URL, init?: RequestInit): Promise<FetchedTile> {
  const response = await fetch(url, init);
  const { status, headers } = response;
  if (status !== 200 && status !== 204) {
    throw new Error(`${url} answered ${status}: ${await response.text()}`);
  }
  const bytes = new Uint8Array(await response.arrayBuffer());
  if (status === 200 && bytes.length === 0) throw new Error(`${url} is empty, but not 204`);
  const [z, x, y] = new URL(url).pathname.split('/').slice(-3).map(parseFloat);
  return { ...decodeTile(bytes, { z, x, y }), status, headers, bytes };
}

/** Fetches the tile that holds a spot. `source` is the source's URL, with or without a query. */
export function fetchTileAt(
  source: string,
  lon: number,
  lat: number,
  z: number,
  init?: RequestInit,
): Promise<FetchedTile> {
  const url = new URL(source);
  url.pathname += `/${tilePath(tileAt(lon, lat, z))}`;
  return fetchTile(url, init);
}

export function tilePath({ z, x, y }: Address): string {
  return `${z}/${x}/${y}`;
}

/** Web Mercator from 0 to 1, worked out here so that the product's arithmetic is not its own judge. */
function project(lon: number, lat: number): Point {
  const y = 0.5 - Math.asinh(Math.tan((lat * Math.PI) / 180)) / (2 * Math.PI);
  return [lon / 360 + 0.5, Math.max(0, Math.min(1, y))];
}

export function tileAt(lon: number, lat: number, z: number): Address {
  const [x, y] = project(lon, lat).map((at) => Math.min(Math.floor(at * 2 ** z), 2 ** z - 1));
  return { z, x, y };
}

/** Where a spot lies in a tile, in tile units, not rounded. */
export function toTileUnits({ z, x, y }: Address, lon: number, lat: number, extent = 4096): Point {
  const [worldX, worldY] = project(lon, lat);
  return [(worldX * 2 ** z - x) * extent, (worldY * 2 ** z - y) * extent];
}

/** The longitude and latitude of a place in a tile. */
export function toDegrees({ z, x, y }: Address, [unitsX, unitsY]: Point, extent = 4096): Point {
  const northing = Math.PI * (1 - (2 * (y + unitsY / extent)) / 2 ** z);
  const lon = ((x + unitsX / extent) / 2 ** z - 0.5) * 360;
  return [lon, (Math.atan(Math.sinh(northing)) * 180) / Math.PI];
}

function featuresWhere(
  { address, layers }: DecodedTile,
  lon: number,
  lat: number,
  holds: (feature: DecodedFeature, spot: Point) => boolean,
): DecodedFeature[] {
  if (!address) throw new Error('give decodeTile the address of the tile');
  return layers.flatMap(({ extent, features }) => {
    const spot = toTileUnits(address, lon, lat, extent);
    return features.filter((feature) => holds(feature, spot));
  });
}

/** The polygon features that cover a spot. */
export function featuresAt(tile: DecodedTile, lon: number, lat: number): DecodedFeature[] {
  return featuresWhere(tile, lon, lat, ({ polygons }, spot) => contains(polygons, spot));
}

export function covers(tile: DecodedTile, lon: number, lat: number): boolean {
  return featuresAt(tile, lon, lat).length > 0;
}

/** The point and line features that pass within `reach` tile units of a spot. */
export function featuresNear(
  tile: DecodedTile,
  lon: number,
  lat: number,
  reach = 4,
): DecodedFeature[] {
  return featuresWhere(
    tile,
    lon,
    lat,
    ({ type, paths }, spot) => type !== 'polygon' && distanceTo(paths, spot) <= reach,
  );
}
