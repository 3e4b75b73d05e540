/** Shapes at known places around 0°, 0°, and where those are on a page. */
export const VIEWPORT = { width: 400, height: 400 };
export const ZOOM = 3;

export const WEST: Place = [-8, 0];
export const EAST: Place = [8, 0];
/** In the hole of the western square. */
export const HOLE: Place = [-8, 4];
export const BETWEEN: Place = [0, 0];

export type Place = [longitude: number, latitude: number];

const ring = ([x, y]: Place, reach: number) => [
  [x - reach, y - reach],
  [x + reach, y - reach],
  [x + reach, y + reach],
  [x - reach, y + reach],
  [x - reach, y - reach],
];

export const SQUARES = {
  type: 'FeatureCollection',
  features: [
    {
      type: 'Feature',
      id: 'west-1',
      properties: { side: 'west', note: '<img src=x onerror=alert(1)>', '<b>': 1 },
      geometry: { type: 'Polygon', coordinates: [ring(WEST, 6), ring(HOLE, 1.5)] },
    },
    {
      type: 'Feature',
      id: 'east-1',
      properties: { side: 'east', note: 'plain' },
      geometry: { type: 'Polygon', coordinates: [ring(EAST, 6)] },
    },
  ],
};

/** On a map at `ZOOM` whose middle is at `centre` on the page. So near the equator it is linear. */
export function pixelOf([longitude, latitude]: Place, centre = [200, 200]): [number, number] {
  const scale = (512 * 2 ** ZOOM) / 360;
  return [Math.round(centre[0] + longitude * scale), Math.round(centre[1] - latitude * scale)];
}
