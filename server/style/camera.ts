import {
  type Bounds,
  boundsToBox,
  WORLD_SIZE,
  xToLongitude,
  yToLatitude,
} from '../../workers/common/mercator.js';

/** The closest that a map opens, which a single point would otherwise make infinite. */
export const MAX_OPENING_ZOOM = 15;

export interface Camera {
  center: [longitude: number, latitude: number];
  zoom: number;
}

/** Shows the bounds within 512 pixels, at a zoom that the source has. */
export function cameraFor(bounds: Readonly<Bounds>, minzoom: number): Camera {
  const { minX, minY, maxX, maxY } = boundsToBox(bounds);
  const fitting = Math.log2(WORLD_SIZE / Math.max(maxX - minX, maxY - minY));
  const rounded = (degrees: number): number => Number(degrees.toFixed(5));
  return {
    center: [rounded(xToLongitude((minX + maxX) / 2)), rounded(yToLatitude((minY + maxY) / 2))],
    zoom: Math.max(minzoom, Math.min(Math.floor(fitting), MAX_OPENING_ZOOM)),
  };
}
