/** Generated points, spread evenly over a region of about 75 by 78 km. They are not real data. */
import type { Feature, Point } from 'geojson';
import type { Bounds, TileAddress } from '../../../workers/common/mercator.js';
import { latitudeToY, longitudeToX, sideAt, WORLD_MIN } from '../../../workers/common/mercator.js';
import { seededRandom } from '../../harness/random.js';

export const LAYER = 'fleet';
export const REGION: Bounds = [8, 47, 9, 47.7];
export const CITY: Bounds = [8.35, 47.25, 8.65, 47.45];
export const DISTRICT: Bounds = [8.48, 47.34, 8.52, 47.37];

const KINDS = ['van', 'bus', 'bicycle', 'lorry'];
/** How far a move takes a point from its home, in degrees. */
const STRAY = 0.002;

export function placeIn([west, south, east, north]: Bounds, random: () => number): number[] {
  return [west + random() * (east - west), south + random() * (north - south)];
}

export function isIn([west, south, east, north]: Bounds, [x, y]: number[]): boolean {
  return x >= west && x <= east && y >= south && y <= north;
}

export function tileUnder([longitude, latitude]: number[], z: number): TileAddress {
  const index = (world: number): number => Math.floor((world - WORLD_MIN) / sideAt(z));
  return { z, x: index(longitudeToX(longitude)), y: index(latitudeToY(latitude)) };
}

export class Fleet {
  private readonly random = seededRandom(1);
  private readonly homes: Float64Array;

  constructor(readonly size: number) {
    this.homes = new Float64Array(size * 2);
    for (let id = 0; id < size; id++) this.homes.set(placeIn(REGION, this.random), id * 2);
  }

  idsIn(area: Bounds): number[] {
    const ids = Array.from({ length: this.size }, (_, id) => id);
    return ids.filter((id) => isIn(area, [this.homes[id * 2], this.homes[id * 2 + 1]]));
  }

  /** The feature at a new place near its home, with a new speed. */
  move(id = Math.floor(this.random() * this.size)): Feature<Point> {
    const near = (home: number): number =>
      Math.round((home + (this.random() - 0.5) * STRAY) * 1e6) / 1e6;
    return {
      type: 'Feature',
      id,
      properties: { kind: KINDS[id % KINDS.length], speed: Math.floor(this.random() * 120) },
      geometry: {
        type: 'Point',
        coordinates: [near(this.homes[id * 2]), near(this.homes[id * 2 + 1])],
      },
    };
  }

  /** Of any features, or of some among the given ones. */
  moves(count: number, among?: readonly number[]): Feature<Point>[] {
    return Array.from({ length: count }, () =>
      this.move(among?.[Math.floor(this.random() * among.length)]),
    );
  }
}
