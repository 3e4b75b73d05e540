import { inChild } from '../../harness/child.js';
import type { Report, Row } from '../../harness/report.js';
import { geometricMean, mean, percentile, sum } from '../../harness/statistics.js';
import type { Bench } from '../../harness/suite.js';
import { tileLists } from '../../harness/tile-lists.js';
import type { Contents } from './contents.js';
import { CONTENDER_NAMES, type Contender, type Measurement } from './measure.js';
import type measure from './measure.js';

const MEASURE = new URL('measure.ts', import.meta.url);

type Results = Partial<Record<Contender, Measurement>>;

/** One thread cuts a list of distinct tiles, with no compression. */
export default async function cut({ sets, quick, cpuProf, wants, report }: Bench): Promise<void> {
  const resultsBySet = new Map<string, Results>();
  for (const set of sets) {
    const lists = await tileLists(set, quick ? 300 : 1500);
    const results: Results = {};
    for (const contender of CONTENDER_NAMES.filter(wants)) {
      // The targets against geojson-vt are about the whole list, however long it takes.
      const isSampled = contender === 'postgis' || contender === 'per-tile';
      const limitMs = isSampled ? (quick ? 2000 : 8000) : Infinity;
      const trial = { contender, set, ...lists, limitMs, cpuProf };
      results[contender] = await inChild<typeof measure>(MEASURE, trial);
    }
    report.table(`${set.name}, z${set.zooms.join('–')}`, rowsOf(results));
    resultsBySet.set(set.name, results);
  }
  reportTargets(resultsBySet, report);
}

/** A sampled baseline is compared on the tiles that it cut. */
function sampleOf(
  ours: Measurement,
  { timesMs: { length } }: Measurement,
): Omit<Measurement, 'cpuMs'> {
  return { timesMs: ours.timesMs.slice(0, length), contents: ours.contents.slice(0, length) };
}

function speedUp(ours: Measurement, theirs: Measurement): number {
  return sum(theirs.timesMs) / sum(sampleOf(ours, theirs).timesMs);
}

function total(contents: Contents[], key: keyof Contents): number {
  return sum(contents.map((tile) => tile[key]));
}

function rowsOf(results: Results): Row[] {
  const ours = results.tilewright;
  return Object.entries(results).flatMap(([contender, result]) => {
    const row = {
      ...rowOf(contender, result),
      'CPU ms': contender === 'postgis' ? undefined : result.cpuMs / result.timesMs.length,
      '× our time': ours && speedUp(ours, result),
    };
    const isSample = ours && result.timesMs.length < ours.timesMs.length;
    return isSample ? [row, rowOf('  tilewright, same tiles', sampleOf(ours, result))] : [row];
  });
}

function rowOf(contender: string, { timesMs, contents }: Omit<Measurement, 'cpuMs'>): Row {
  return {
    contender,
    tiles: timesMs.length,
    features: total(contents, 'features'),
    bytes: total(contents, 'bytes'),
    polygons: total(contents, 'polygons'),
    invalid: total(contents, 'invalid'),
    'mean ms': mean(timesMs),
    'p99 ms': percentile(timesMs, 99),
    'max ms': percentile(timesMs, 100),
  };
}

function reportTargets(resultsBySet: Map<string, Results>, report: Report): void {
  const speedUps: number[] = [];
  for (const [name, { tilewright: ours, 'geojson-vt': indexed, postgis }] of resultsBySet) {
    if (!ours) return;
    const invalid = total(ours.contents, 'invalid');
    report.target({ measure: `cut, ${name}: invalid polygons`, value: invalid, atMost: 0 });
    if (indexed) {
      const value = speedUp(ours, indexed);
      const tail = percentile(indexed.timesMs, 99) / percentile(ours.timesMs, 99);
      report.target({ measure: `cut, ${name}: against geojson-vt`, value, unit: '×', atLeast: 2 });
      report.target({
        measure: `cut, ${name}: p99 against geojson-vt`,
        value: tail,
        unit: '×',
        atLeast: 1,
      });
      speedUps.push(value);
    }
    if (postgis) {
      const value = speedUp(ours, postgis);
      report.target({ measure: `cut, ${name}: against PostGIS`, value, unit: '×', atLeast: 5 });
    }
  }
  if (speedUps.length < 2) return;
  const measure = `cut: against geojson-vt, geometric mean of ${speedUps.length} sets`;
  report.target({ measure, value: geometricMean(speedUps), unit: '×', atLeast: 4 });
}
