import type { Feature, Position } from 'geojson';
import { pickOne, seededRandom } from '../harness/random.js';
import { roundDegrees } from './positions.js';

export const CENTRE: Position = [10, 50];

const METRES_PER_DEGREE = 111_320;
const PLOT_METRES = 30;
const USES = ['house', 'apartments', 'garage', 'shop', 'office', 'school', 'barn', 'shed'];
/** A prime, so that stepping by it visits each plot once, in an order unrelated to place. */
const PLOT_STRIDE = 15_485_863;
const CORNERS = [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]; // prettier-ignore

const SPIRAL_TURNS = 500;
export const SPIRAL_METRES = 50_000;

export function fromCentre(eastMetres: number, northMetres: number): Position {
  const [longitude, latitude] = CENTRE;
  const metresPerLongitude = METRES_PER_DEGREE * Math.cos((latitude * Math.PI) / 180);
  return [
    roundDegrees(longitude + eastMetres / metresPerLongitude),
    roundDegrees(latitude + northMetres / METRES_PER_DEGREE),
  ];
}

/** The side of the square that so many small polygons cover. */
export function townMetres(count: number): number {
  return Math.ceil(Math.sqrt(count)) * PLOT_METRES;
}

/** A square town of buildings 6 to 20 m across, one on each plot, turned at random. */
export function* smallPolygons(count: number): Generator<Feature> {
  const random = seededRandom(count);
  const plotsAcross = townMetres(count) / PLOT_METRES;
  for (let index = 0; index < count; index++) {
    const plot = (index * PLOT_STRIDE) % count;
    const east = ((plot % plotsAcross) - plotsAcross / 2) * PLOT_METRES;
    const north = (Math.floor(plot / plotsAcross) - plotsAcross / 2) * PLOT_METRES;
    const [halfWidth, halfDepth, angle] = [3 + random() * 7, 3 + random() * 7, random() * Math.PI];
    const [cosine, sine] = [Math.cos(angle), Math.sin(angle)];
    const ring = CORNERS.map(([x, y]) =>
      fromCentre(
        east + x * halfWidth * cosine - y * halfDepth * sine,
        north + x * halfWidth * sine + y * halfDepth * cosine,
      ),
    );
    yield {
      type: 'Feature',
      id: index + 1,
      properties: { use: pickOne(USES, random), height: Math.round(30 + random() * 300) / 10 },
      geometry: { type: 'Polygon', coordinates: [ring] },
    };
  }
}

/** A spiral is the worst case of Douglas-Peucker: each split takes off only half a turn. */
export function spiral(kind: 'line' | 'polygon', vertices: number): Feature {
  const arm = (length: number, offsetTurns: number): Position[] =>
    Array.from({ length }, (_, index) => {
      const turns = (index / length) * SPIRAL_TURNS;
      const radius = ((turns + 1 + offsetTurns) / SPIRAL_TURNS) * SPIRAL_METRES;
      const angle = turns * 2 * Math.PI;
      return fromCentre(radius * Math.cos(angle), radius * Math.sin(angle));
    });
  const feature = { type: 'Feature', id: 1, properties: {} } as const;
  if (kind === 'line') {
    return { ...feature, geometry: { type: 'LineString', coordinates: arm(vertices, 0) } };
  }
  const ring = arm(vertices / 2, 0.5).concat(arm(vertices / 2, 0).reverse());
  return { ...feature, geometry: { type: 'Polygon', coordinates: [[...ring, ring[0]]] } };
}
