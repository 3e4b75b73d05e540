import { writeFile } from 'node:fs/promises';
import { builtFile } from '../../data-sets/files.js';
import { type DataSet, fileOf } from '../../data-sets/index.js';
import { expectSuccess, type LoadResult, sendLoad } from '../../harness/http-load.js';
import {
  type RunningServer,
  startNodeServer,
  startServer,
  withServer,
} from '../../harness/server.js';
import { geometricMean, median, percentile } from '../../harness/statistics.js';
import type { Bench } from '../../harness/suite.js';
import { tileLists, tilePath } from '../../harness/tile-lists.js';
import { exportWithTilewright, tileserverProgram } from './programs.js';

const headers = { 'accept-encoding': 'gzip, deflate, br' };
/** Any higher, and making the archive would take longer than the suite. */
const COAST_MAX_ZOOM = 8;

export default async function serveSuite({ sets, quick, report }: Bench): Promise<void> {
  const tileserver = await tileserverProgram();
  const seconds = quick ? 1.5 : 4;
  const speedUps: number[] = [];
  for (const set of sets) {
    const maxZoom = set.name === 'coast' ? COAST_MAX_ZOOM : set.zooms[1];
    const [mbtiles, pmtiles] = [
      await archiveOf(set, maxZoom, 'mbtiles'),
      await archiveOf(set, maxZoom, 'pmtiles'),
    ];
    const { measured } = await tileLists({ ...set, zooms: [set.zooms[0], maxZoom] }, 1500);
    let paths = measured.map((tile) => `${tilePath(set.name, tile)}.pbf`);
    const measure = async ({ url }: RunningServer, prefix = ''): Promise<LoadResult> => {
      const load = { url, headers, paths: paths.map((path) => prefix + path) };
      await sendLoad({ ...load, seconds: seconds / 2 });
      return expectSuccess(await sendLoad({ ...load, seconds }));
    };

    const ours = await withServer(startServer([mbtiles, '--cache-size', '0']), async (server) => {
      paths = await thoseWithData(server, paths);
      return measure(server);
    });
    const config = await builtFile(`${set.name}.tileserver.json`, (path) =>
      writeFile(path, JSON.stringify({ data: { [set.name]: { mbtiles: `${set.name}.mbtiles` } } })),
    );
    const args = [tileserver, '--config', config, '--bind', '127.0.0.1', '--silent'];
    const theirs = await withServer(
      startNodeServer(args, { NODE_ENV: 'production' }, '/health'),
      (server) => measure(server, '/data'),
    );
    const fromPmtiles = await withServer(startServer([pmtiles, '--cache-size', '0']), measure);

    const results = {
      'tilewright, MBTiles': ours,
      'tileserver-gl-light, MBTiles': theirs,
      'tilewright, PMTiles': fromPmtiles,
    };
    report.table(
      `${set.name}, ${paths.length} tiles`,
      Object.entries(results).map(([server, { perSecond, latenciesMs, bodyBytes }]) => ({
        server,
        'bytes each': bodyBytes / latenciesMs.length,
        'requests/s': perSecond,
        'p50 ms': median(latenciesMs),
        'p99 ms': percentile(latenciesMs, 99),
      })),
    );
    speedUps.push(ours.perSecond / theirs.perSecond);
  }
  const measure = `archives: MBTiles against tileserver-gl-light, geometric mean of ${sets.length} sets`;
  report.target({ measure, value: geometricMean(speedUps), unit: '×', atLeast: 2 });
}

function archiveOf(set: DataSet, maxZoom: number, ending: string): Promise<string> {
  return builtFile(`${set.name}.${ending}`, async (path) =>
    exportWithTilewright(await fileOf(set), path, maxZoom),
  );
}

async function thoseWithData({ url }: RunningServer, paths: string[]): Promise<string[]> {
  const kept = [];
  for (const path of paths) {
    if ((await fetch(url + path, { method: 'HEAD' })).status === 200) kept.push(path);
  }
  return kept;
}
