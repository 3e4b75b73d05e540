import { pickOne, type Random } from '../../../../loadtest/harness/random.js';
import { Paths } from '../../../../workers/cut/paths.js';
import { validPolygons } from '../../../../workers/cut/valid/index.js';
import { whyInvalid, type Point, type Polygon, type Ring } from '../../../support/geos.js';
import { contains, distanceTo, signedArea } from '../../../support/plane.js';

export function toPaths(polygons: Polygon[], paths = new Paths()): Paths {
  paths.clear();
  for (const rings of polygons) {
    for (const [index, ring] of rings.entries()) {
      const points = ring.filter((point, at) => String(point) !== String(ring.at(at - 1)));
      if (points.length < 3 && index === 0) break;
      if (points.length < 3) continue;
      const start = paths.begin(points.length);
      paths.coordinates.set(points.flat(), start);
      paths.commit(start + points.length * 2, index > 0);
    }
  }
  return paths;
}

export function toPolygons({ coordinates, starts, isHole, count }: Paths): Polygon[] {
  const polygons: Polygon[] = [];
  for (let path = 0; path < count; path++) {
    const ring: Ring = [];
    for (let at = starts[path]; at < starts[path + 1]; at += 2) {
      ring.push([coordinates[at], coordinates[at + 1]]);
    }
    if (isHole[path]) polygons[polygons.length - 1].push(ring);
    else polygons.push([ring]);
  }
  return polygons;
}

const scratch = new Paths();

/** Repairs polygons, and throws unless the result may go into a tile. */
export function repaired(polygons: Polygon[]): Polygon[] {
  const result = toPolygons(validPolygons(toPaths(polygons, scratch)));
  const isMiswound = result.some((rings) =>
    rings.some((ring, index) => signedArea(ring) * (index ? -1 : 1) <= 0),
  );
  const repeats = result
    .flat()
    .some((ring) =>
      ring.some(([x, y], at) => x === ring.at(at - 1)[0] && y === ring.at(at - 1)[1]),
    );
  const fault =
    whyInvalid(result) ?? ((isMiswound && 'Wrong winding') || (repeats && 'Repeated point'));
  if (fault) throw new Error(`${fault} from ${JSON.stringify(polygons).slice(0, 2000)}`);
  return result;
}

/** Snapping moves an edge by half the diagonal of a pixel at most. */
const SNAP_REACH = Math.SQRT1_2 + 1e-9;

/** Spots, out of reach of snapping, that only one of input and result covers. */
export function changedSpots(
  input: Polygon[],
  result: Polygon[],
  random: Random,
  count = 40,
): Point[] {
  const edges = input.flat().map((ring) => [...ring, ring[0]]);
  const points = edges.flat();
  const pick = () => pickOne(points, random);
  return Array.from({ length: count }, (): Point => {
    const [[ax, ay], [bx, by], share] = [pick(), pick(), random()];
    return [ax + (bx - ax) * share + random() * 4 - 2, ay + (by - ay) * share + random() * 4 - 2];
  }).filter(
    (spot) =>
      contains(input, spot) !== contains(result, spot) && distanceTo(edges, spot) > SNAP_REACH,
  );
}

const between = (random: Random, least: number, most: number) =>
  least + Math.floor(random() * (most - least + 1));

function several<T>(random: Random, least: number, most: number, make: () => T): T[] {
  return Array.from({ length: between(random, least, most) }, make);
}

export function scribble(random: Random, points: number, low: number, high: number): Ring {
  return Array.from({ length: points }, () => [
    between(random, low, high),
    between(random, low, high),
  ]);
}

/** A ragged loop, clamped to a box as clipping would leave it. */
function island(random: Random, size: number, radius: number, points: number): Ring {
  const [x, y, raggedness] = [random() * size, random() * size, random() * 6];
  const turn = (random() < 0.5 ? 2 : -2) * Math.PI;
  const place = (at: number) =>
    Math.max(0, Math.min(size, Math.round(at + (random() - 0.5) * raggedness)));
  return Array.from({ length: points }, (_, index) => {
    const [angle, reach] = [(turn * index) / points, radius * (0.6 + 0.4 * random())];
    return [place(x + Math.cos(angle) * reach), place(y + Math.sin(angle) * reach)];
  });
}

export function box(left: number, top: number, right: number, bottom: number): Ring {
  return [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
}

function feature(random: Random, shells: number, holes: number, ring: () => Ring): Polygon[] {
  return several(random, 1, shells, () => several(random, 1, holes + 1, ring));
}

/** Makers of features, each hard in its own way. */
export const TANGLES: Record<string, (random: Random) => Polygon[]> = {
  'one small ring': (random) => [
    [scribble(random, between(random, 3, 9), 0, between(random, 2, 12))],
  ],
  'rings crowded on a few units': (random) => {
    const size = between(random, 2, 12);
    return feature(random, 3, 2, () => scribble(random, between(random, 3, 8), -size, size));
  },
  'rings that meet only at shared points and edges': (random) =>
    feature(random, 4, 2, () =>
      scribble(random, between(random, 3, 4), 0, 4).map(([x, y]) => [x * 840, y * 840]),
    ),
  'long scribbles': (random) => [
    [scribble(random, between(random, 10, 40), 0, between(random, 10, 300))],
  ],
  'rings across the largest extent and buffer': (random) =>
    feature(random, 2, 1, () => scribble(random, between(random, 3, 10), -16384, 32768)),
  'long slivers that nearly coincide': (random) =>
    feature(random, 2, 1, () =>
      scribble(random, between(random, 3, 8), 0, 4).map(([x, y]) => {
        const along = [-16384, 32764, between(random, -16384, 32764)][between(random, 0, 2)];
        return [along + x, along + y];
      }),
    ),
  'ragged islands and lakes cut off at a border': (random) => {
    const size = between(random, 30, 400);
    const shore = (radius: number) => island(random, size, radius, between(random, 3, 8 + radius));
    return several(random, 1, 8, () => {
      const radius = random() < 0.3 ? size / 2 : 8;
      return [shore(radius), ...several(random, 0, radius > 8 ? 3 : 0, () => shore(size / 8))];
    });
  },
  'tiny lakes and islets strewn over a shore': (random) => {
    const size = between(random, 20, 200);
    const speck = () => island(random, size, between(random, 1, 12), between(random, 3, 6));
    const land = [island(random, size, size * 0.7, 20), ...several(random, 0, 30, speck)];
    return [land, ...several(random, 0, 15, () => [speck()])];
  },
  'boxes within boxes': (random) =>
    feature(random, 4, 2, () => {
      const [inset, shift] = [between(random, 0, 20) * 5, random() < 0.2 ? 220 : 0];
      return box(inset + shift, inset, 210 - inset + shift, 210 - inset);
    }),
  'squares of a grid': (random) =>
    several(random, 1, 60, () => {
      const [x, y] = [between(random, 0, 7) * 8, between(random, 0, 7) * 8];
      return [box(x, y, x + 8, y + 8)];
    }),
};
