import { readFile, writeFile } from 'node:fs/promises';
import type { Feature, Position } from 'geojson';
import { pickOne, seededRandom } from '../harness/random.js';
import { builtFile, readFeatures, writeFeatures } from './files.js';
import { positionsOf, roundDegrees } from './positions.js';

export type DataSetName = 'cities' | 'counties' | 'streets' | 'coast' | 'astana' | 'lakes';

export interface DataSet {
  /** Also the name of the source when its file is served. */
  name: DataSetName;
  /** The lowest and highest zoom at which a map would show it. */
  zooms: [number, number];
}

export const DATA_SETS: Record<DataSetName, DataSet> = {
  cities: { name: 'cities', zooms: [4, 12] },
  counties: { name: 'counties', zooms: [2, 10] },
  streets: { name: 'streets', zooms: [13, 17] },
  coast: { name: 'coast', zooms: [0, 14] },
  astana: { name: 'astana', zooms: [11, 16] },
  lakes: { name: 'lakes', zooms: [3, 12] },
};

/** The targets are about these. The others are kept out of tuning, to show whether it carries over. */
export const DEFAULT_SETS: DataSetName[] = ['cities', 'counties', 'streets', 'coast'];

const PLACE_COUNT = 10_000;

/** The set's GeoJSON file. Its features are numbered from 1, so all contenders write the same ids. */
export function fileOf({ name }: DataSet): Promise<string> {
  return builtFile(`${name}.geojson`, async (path) => {
    const features = await (await import('./real.js'))[name]();
    await writeFeatures(path, features.map(tidy));
  });
}

export async function featuresOf(set: DataSet): Promise<Feature[]> {
  return readFeatures(await fileOf(set));
}

/** Where people look: a seeded sample of vertices, each of a random feature. */
export async function placesOf(set: DataSet): Promise<Position[]> {
  const file = await builtFile(`${set.name}.places`, async (path) => {
    const random = seededRandom(1);
    const shapes = (await featuresOf(set))
      .map(({ geometry }) => positionsOf(geometry))
      .filter((positions) => positions.length > 0);
    const places = Array.from({ length: PLACE_COUNT }, () =>
      pickOne(pickOne(shapes, random), random),
    );
    await writeFile(path, JSON.stringify(places));
  });
  return JSON.parse(await readFile(file, 'utf8'));
}

function tidy({ properties, geometry }: Feature, index: number): Feature {
  for (const position of positionsOf(geometry)) {
    position[0] = roundDegrees(position[0]);
    position[1] = roundDegrees(position[1]);
  }
  return { type: 'Feature', id: index + 1, properties, geometry };
}
