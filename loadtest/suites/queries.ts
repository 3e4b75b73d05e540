/** What filters and feature queries cost, on one thread and with no HTTP. */
import type { Feature } from 'geojson';
import { parseFilter } from '../../dist/workers/common/filter/parse.js';
import { DEFAULT_TILE_SETTINGS, type Layer } from '../../dist/workers/common/layer.js';
import { cutTile } from '../../dist/workers/cut/cut.js';
import { findFeature } from '../../dist/workers/query/features.js';
import { SnapshotBuilder } from '../../dist/workers/snapshot/builder.js';
import { FILTERS } from '../data-sets/filters.js';
import { featuresOf } from '../data-sets/index.js';
import { seededRandom } from '../harness/random.js';
import type { Row } from '../harness/report.js';
import { median } from '../harness/statistics.js';
import type { Bench } from '../harness/suite.js';
import { tileLists } from '../harness/tile-lists.js';

const RARE_FILTERS = ["kind = 'kind 7'", 'reading < 0.001'];
const ROUNDS = 7;
const LOOKUPS = 20_000;

export default async function run(bench: Bench): Promise<void> {
  if (bench.wants('tiles')) await filteredTiles(bench);
  if (!bench.wants('rare') && !bench.wants('by-id')) return;
  const count = bench.quick ? 100_000 : 1_000_000;
  const layer = layerOf(scatteredPoints(count));
  if (bench.wants('rare')) rareKinds(bench, layer, count);
  if (bench.wants('by-id')) featuresById(bench, layer, count);
}

async function filteredTiles({ sets, quick, report }: Bench): Promise<void> {
  const rows: Row[] = [];
  for (const set of sets) {
    const layer = layerOf(await featuresOf(set), 0);
    const { measured } = await tileLists(set, quick ? 200 : 1000);
    const texts = [undefined, ...FILTERS[set.name]];
    const [plain, ...filtered] = medianTimes(texts, (text, round) => {
      // Each task brings its own copy of the tree.
      const selections = measured.map(() => ({
        filter: text ? newFilter(text, round) : undefined,
      }));
      return () => measured.forEach((address, index) => cutTile(layer, address, selections[index]));
    });
    filtered.forEach((ms, index) =>
      rows.push({
        data: set.name,
        filter: FILTERS[set.name][index],
        'unfiltered ms': plain / measured.length,
        'filtered ms': ms / measured.length,
        ratio: ms / plain,
      }),
    );
    const value = Math.max(...filtered) / plain;
    report.target({
      measure: `filtered ÷ unfiltered tile, ${set.name}`,
      value,
      unit: '×',
      atMost: 1.2,
    });
  }
  report.table('A tile with and without a filter, thinning off', rows);
}

function rareKinds({ report }: Bench, layer: Layer, count: number): void {
  const times = medianTimes(RARE_FILTERS, (text, round) => () => {
    const tile = cutTile(layer, { z: 0, x: 0, y: 0 }, { filter: newFilter(text, round) });
    if (tile.thinned || tile.bytes.length === 0) throw new Error(`${text} does not show in full`);
  });
  const points = `${count.toLocaleString('en')} points`;
  report.table(
    `z0 of ${points}, with a filter that matches 0.1%`,
    times.map((ms, index) => ({ filter: RARE_FILTERS[index], ms })),
  );
  report.target({
    measure: `z0 of 0.1% of ${points}`,
    value: Math.max(...times),
    unit: ' ms',
    atMost: 50,
  });
}

function featuresById({ report }: Bench, large: Layer, count: number): void {
  const context = { deadline: Infinity, transfer: (): void => {} };
  const cases = [
    { size: count / 10, layer: layerOf(scatteredPoints(count / 10)) },
    { size: count, layer: large },
  ];
  const times = medianTimes(cases, ({ size, layer }, round) => {
    const random = seededRandom(round);
    const ids = Array.from({ length: LOOKUPS }, () => `point-${Math.floor(random() * size)}`);
    return () => {
      for (const id of ids) {
        const found = findFeature({ layer, id, form: {}, encoding: 'identity' }, context);
        if (!found) throw new Error(`${id} was not found`);
      }
    };
  });
  report.table(
    'A feature by its text id, as GeoJSON',
    cases.map(({ size }, index) => ({ features: size, µs: (times[index] * 1000) / LOOKUPS })),
  );
  // "The same", but for the processor's cache, which holds less of a larger layer.
  const measure = 'a feature by id, in a layer ten times larger';
  report.target({ measure, value: times[1] / times[0], unit: '×', atMost: 1.2 });
}

/** Cases take turns, so that a change in the machine's load falls on all. The first round warms up. */
function medianTimes<Case>(
  cases: Case[],
  prepare: (one: Case, round: number) => () => void,
): number[] {
  const times = cases.map((): number[] => []);
  for (let round = 0; round <= ROUNDS; round++) {
    cases.forEach((one, index) => {
      const work = prepare(one, round);
      const start = performance.now();
      work();
      if (round > 0) times[index].push(performance.now() - start);
    });
  }
  return times.map(median);
}

/** Leading spaces move the places in the tree, so no round finds the verdicts of the one before. */
function newFilter(text: string, round: number): ReturnType<typeof parseFilter> {
  return parseFilter(' '.repeat(round) + text);
}

function layerOf(
  features: Iterable<Feature>,
  maxTileSize = DEFAULT_TILE_SETTINGS.maxTileSize,
): Layer {
  const builder = new SnapshotBuilder();
  for (const feature of features) builder.add(feature);
  const settings = { ...DEFAULT_TILE_SETTINGS, maxTileSize };
  return { name: 'layer', settings, snapshots: [builder.finish().snapshot], version: 0 };
}

/** All over the world in no order, of a thousand kinds, and each with a reading of its own. */
function* scatteredPoints(count: number): Generator<Feature> {
  const random = seededRandom(count);
  for (let index = 0; index < count; index++) {
    yield {
      type: 'Feature',
      id: `point-${index}`,
      properties: { kind: `kind ${Math.floor(random() * 1000)}`, reading: random() },
      geometry: { type: 'Point', coordinates: [random() * 360 - 180, random() * 140 - 70] },
    };
  }
}
