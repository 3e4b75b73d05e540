/**
 * World coordinates: Web Mercator in 2^32 steps (9 mm at the equator), with y pointing south. They
 * are centred on longitude 0 and the equator so that they are signed 32-bit integers, which V8
 * never boxes.
 */
export const WORLD_SIZE = 2 ** 32;
export const WORLD_MIN = -(2 ** 31);
export const WORLD_MAX = 2 ** 31 - 1;
/** The highest at which a tile can be asked for. */
export const MAX_ZOOM = 30;
export const MAX_LATITUDE = 85.0511287798066;

/** West, south, east and north, in degrees. */
export type Bounds = [west: number, south: number, east: number, north: number];

export const WORLD_BOUNDS: Readonly<Bounds> = [-180, -MAX_LATITUDE, 180, MAX_LATITUDE];

/** A box in world coordinates. */
export interface Box {
  minX: number;
  minY: number;
  maxX: number;
  maxY: number;
}

export interface TileAddress {
  z: number;
  x: number;
  y: number;
}

const RADIANS = Math.PI / 180;

/** Neither rounded nor wrapped. */
export function longitudeToX(longitude: number): number {
  return longitude * (WORLD_SIZE / 360);
}

/** Not rounded; latitudes beyond the map are clamped to its edge. */
export function latitudeToY(latitude: number): number {
  if (latitude >= MAX_LATITUDE) return WORLD_MIN;
  if (latitude <= -MAX_LATITUDE) return -WORLD_MIN;
  const sine = Math.sin(latitude * RADIANS);
  return Math.log((1 - sine) / (1 + sine)) * (WORLD_SIZE / (4 * Math.PI));
}

export function xToLongitude(x: number): number {
  return x * (360 / WORLD_SIZE);
}

export function yToLatitude(y: number): number {
  return Math.atan(Math.sinh((0 - y) * ((2 * Math.PI) / WORLD_SIZE))) / RADIANS;
}

export function boundsToBox([west, south, east, north]: Readonly<Bounds>): Box {
  return {
    minX: longitudeToX(west),
    minY: latitudeToY(north),
    maxX: longitudeToX(east),
    maxY: latitudeToY(south),
  };
}

export function boxToBounds({ minX, minY, maxX, maxY }: Box): Bounds {
  return [xToLongitude(minX), yToLatitude(maxY), xToLongitude(maxX), yToLatitude(minY)];
}

export function unionOf(all: readonly Readonly<Bounds>[]): Bounds {
  const side = (index: number): number[] => all.map((bounds) => bounds[index]);
  return [Math.min(...side(0)), Math.min(...side(1)), Math.max(...side(2)), Math.max(...side(3))];
}

/** Bounds whose west is east of their east span 180°, and become one piece on each side of it. */
export function splitAt180([west, south, east, north]: Readonly<Bounds>): Bounds[] {
  if (west <= east) return [[west, south, east, north]];
  return [
    [west, south, 180, north],
    [-180, south, east, north],
  ];
}

/** The side of a tile at a zoom, or of a grid cell at a level, in world coordinates. */
export function sideAt(level: number): number {
  return WORLD_SIZE / 2 ** level;
}

/** A tile's box, widened on each side by `margin` tile sides. It may reach past the world. */
export function tileBox({ z, x, y }: TileAddress, margin = 0): Box {
  const side = sideAt(z);
  return {
    minX: WORLD_MIN + (x - margin) * side,
    minY: WORLD_MIN + (y - margin) * side,
    maxX: WORLD_MIN + (x + 1 + margin) * side,
    maxY: WORLD_MIN + (y + 1 + margin) * side,
  };
}

/** The shifts in x at which a box sees the world: beside 180° it also sees the other edge. */
export function worldShifts({ minX, maxX }: Box): number[] {
  const shifts = [0];
  if (minX < WORLD_MIN) shifts.push(-WORLD_SIZE);
  if (maxX > WORLD_MAX + 1) shifts.push(WORLD_SIZE);
  return shifts;
}
