import type { Position } from 'geojson';
import {
  latitudeToY,
  longitudeToX,
  sideAt,
  WORLD_MIN,
  type TileAddress,
} from '../../workers/common/mercator.js';
import { placesOf, type DataSet } from '../data-sets/index.js';
import { pickOne, seededRandom } from './random.js';

const VIEWPORT_COLUMNS = 3;
const VIEWPORT_ROWS = 2;

/** The tiles that a map centred on a place asks for. */
export function viewport([longitude, latitude]: Position, z: number): TileAddress[] {
  const left = Math.round((longitudeToX(longitude) - WORLD_MIN) / sideAt(z) - VIEWPORT_COLUMNS / 2);
  const top = Math.round((latitudeToY(latitude) - WORLD_MIN) / sideAt(z) - VIEWPORT_ROWS / 2);
  const tiles: TileAddress[] = [];
  for (let y = Math.max(top, 0); y < Math.min(top + VIEWPORT_ROWS, 2 ** z); y++) {
    for (let x = Math.max(left, 0); x < Math.min(left + VIEWPORT_COLUMNS, 2 ** z); x++) {
      tiles.push({ z, x, y });
    }
  }
  return tiles;
}

/**
 * Up to `count` distinct tiles, viewport by viewport, over random places at random zooms. There
 * are fewer if the places and zooms hold no more. A longer list begins with the shorter one.
 */
export function distinctTiles(
  places: readonly Position[],
  [minZoom, maxZoom]: readonly [number, number],
  count: number,
  seed = 1,
): TileAddress[] {
  const random = seededRandom(seed);
  const tiles = new Map<string, TileAddress>();
  for (let tries = 0; tiles.size < count && tries < count * 20; tries++) {
    const z = minZoom + Math.floor(random() * (maxZoom - minZoom + 1));
    for (const tile of viewport(pickOne(places, random), z)) tiles.set(tilePath('', tile), tile);
  }
  return [...tiles.values()].slice(0, count);
}

export interface TileLists {
  measured: TileAddress[];
  /** None of these is among the measured. */
  warmUp: TileAddress[];
}

/** About `count` tiles to measure. Every fourth screenful warms up, so both lists span the zooms. */
export async function tileLists(set: DataSet, count: number): Promise<TileLists> {
  const tiles = distinctTiles(await placesOf(set), set.zooms, Math.round((count * 4) / 3));
  const warmsUp = (index: number): boolean =>
    Math.floor(index / (VIEWPORT_COLUMNS * VIEWPORT_ROWS)) % 4 === 3;
  return {
    measured: tiles.filter((_, index) => !warmsUp(index)),
    warmUp: tiles.filter((_, index) => warmsUp(index)),
  };
}

export function tilePath(source: string, { z, x, y }: TileAddress): string {
  return `/${source}/${z}/${x}/${y}`;
}
