import { stat } from 'node:fs/promises';
import type { Position } from 'geojson';
import { DEFAULT_TILE_SETTINGS } from '../../workers/common/layer.js';
import { builtFile, writeFeatures } from '../data-sets/files.js';
import {
  CENTRE,
  fromCentre,
  smallPolygons,
  spiral,
  SPIRAL_METRES,
  townMetres,
} from '../data-sets/generated.js';
import { seededRandom } from '../harness/random.js';
import type { Row } from '../harness/report.js';
import { settledMegabytes, startServer, withServer } from '../harness/server.js';
import { median } from '../harness/statistics.js';
import type { Bench } from '../harness/suite.js';
import { tilePath, viewport } from '../harness/tile-lists.js';

const { maxzoom, maxTileSize } = DEFAULT_TILE_SETTINGS;
const ZOOMS = Array.from({ length: maxzoom + 1 }, (_, z) => z);
const SPIRAL_VERTICES = 1_000_000;

interface Answer {
  z: number;
  ms: number;
  bytes: number;
  thinned: boolean;
}

interface Survey {
  loadSeconds: number;
  megabytes: number;
  /** Of the first request, which finds no code compiled yet. */
  firstMs: number;
  answers: Answer[];
}

export default async function scale(bench: Bench): Promise<void> {
  if (bench.wants('polygons')) await polygons(bench);
  if (bench.wants('spiral')) await spirals(bench);
}

async function polygons({ quick, report }: Bench): Promise<void> {
  const surveys: Survey[] = [];
  const rows: Row[] = [];
  for (const count of quick ? [100_000, 1_000_000] : [1_000_000, 10_000_000]) {
    const name = `polygons-${count}`;
    const file = await builtFile(`${name}.geojson`, (path) =>
      writeFeatures(path, smallPolygons(count)),
    );
    const result = await survey(file, name, townMetres(count));
    surveys.push(result);
    rows.push({ polygons: count, 'file MB': (await stat(file)).size / 1e6, ...summaryOf(result) });
    const [prefix, { answers }] = [`scale, ${count.toLocaleString('en-US')} polygons`, result];
    report.target({
      measure: `${prefix}: slowest tile`,
      value: highest(answers, 'ms'),
      unit: ' ms',
      atMost: 100,
    });
    report.target({
      measure: `${prefix}: largest tile`,
      value: highest(answers, 'bytes'),
      unit: ' B',
      atMost: maxTileSize,
    });
  }
  const [small, large] = surveys;
  report.table('Generated small polygons', rows);
  report.table(
    'The larger file, zoom by zoom',
    ZOOMS.map((z) => zoomRow(z, large.answers)),
  );
  const limit = { unit: '×', atMost: 12 };
  const prefix = 'scale, ten times the polygons';
  report.target({
    measure: `${prefix}: load time`,
    value: large.loadSeconds / small.loadSeconds,
    ...limit,
  });
  report.target({
    measure: `${prefix}: memory`,
    value: large.megabytes / small.megabytes,
    ...limit,
  });
}

async function spirals({ report }: Bench): Promise<void> {
  const rows: Row[] = [];
  for (const kind of ['line', 'polygon'] as const) {
    const name = `spiral-${kind}`;
    const file = await builtFile(`${name}.geojson`, (path) =>
      writeFeatures(path, [spiral(kind, SPIRAL_VERTICES)]),
    );
    const result = await survey(file, name, SPIRAL_METRES);
    rows.push({ spiral: kind, ...summaryOf(result) });
    report.target({
      measure: `scale, spiral ${kind}: load time`,
      value: result.loadSeconds,
      unit: ' s',
      atMost: 10,
    });
  }
  report.table('A generated spiral of a million vertices', rows);
}

/** Serves a file with no cache and asks, one tile at a time, for viewports at every zoom. */
function survey(file: string, source: string, sideMetres: number): Promise<Survey> {
  const random = seededRandom(1);
  const somewhere = (): Position =>
    fromCentre((random() - 0.5) * sideMetres, (random() - 0.5) * sideMetres);
  const pathsAt = (places: Position[]): Map<string, number> => {
    const tiles = ZOOMS.flatMap((z) => places.flatMap((place) => viewport(place, z)));
    return new Map(tiles.map((tile) => [tilePath(source, tile), tile.z]));
  };
  const measured = pathsAt([CENTRE, somewhere(), somewhere(), somewhere()]);
  const warmUp = [...pathsAt([somewhere(), somewhere()])].filter(([path]) => !measured.has(path));

  return withServer(startServer([file, '--cache-size', '0']), async (server) => {
    const megabytes = await settledMegabytes(server);
    const answers: Answer[] = [];
    for (const [path, z] of [...warmUp, ...measured])
      answers.push(await request(server.url + path, z));
    return {
      loadSeconds: server.readyMs / 1000,
      megabytes,
      firstMs: answers[0].ms,
      answers: answers.slice(warmUp.length),
    };
  });
}

async function request(url: string, z: number): Promise<Answer> {
  const start = performance.now();
  const response = await fetch(url, { headers: { 'accept-encoding': 'br' } });
  // The tile is cut and compressed before its headers are sent; what follows is our decompressing.
  const ms = performance.now() - start;
  if (!response.ok) throw new Error(`${url} gave ${response.status}: ${await response.text()}`);
  const { byteLength } = await response.arrayBuffer();
  return { z, ms, bytes: byteLength, thinned: response.headers.has('tilewright-thinned') };
}

function highest(answers: Answer[], key: 'ms' | 'bytes'): number {
  return Math.max(...answers.map((answer) => answer[key]));
}

function summaryOf({ loadSeconds, megabytes, firstMs, answers }: Survey): Row {
  return {
    'start to ready s': loadSeconds,
    'resident MB': megabytes,
    'first request ms': firstMs,
    ...tileColumns(answers),
  };
}

function zoomRow(zoom: number, answers: Answer[]): Row {
  return { zoom, ...tileColumns(answers.filter(({ z }) => z === zoom)) };
}

function tileColumns(answers: Answer[]): Row {
  return {
    tiles: answers.length,
    empty: answers.filter(({ bytes }) => bytes === 0).length,
    thinned: answers.filter(({ thinned }) => thinned).length,
    'median ms': median(answers.map(({ ms }) => ms)),
    'slowest ms': highest(answers, 'ms'),
    'largest bytes': highest(answers, 'bytes'),
  };
}
