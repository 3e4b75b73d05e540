import { brotliDecompressSync } from 'node:zlib';
import { expectSuccess, sendLoad } from '../../harness/http-load.js';
import { seededRandom } from '../../harness/random.js';
import { mean } from '../../harness/statistics.js';
import { tilePath } from '../../harness/tile-lists.js';
import { atRate } from '../../stress/client.js';
import { CITY, DISTRICT, isIn, LAYER, placeIn, REGION, tileUnder } from './fleet.js';
import { bodyOf, FEATURES_PATH, type LiveServer, WRITE_HEADERS } from './server.js';

export const ZOOM = 14;
export const WRITES_PER_SECOND = 1000;
const PROBE_EVERY = 10;
const BROTLI = { 'accept-encoding': 'br' };

/** Moves features chosen at random from the whole layer, as fast as they are acknowledged. */
export async function upserts(
  server: LiveServer,
  batch: number,
  connections: number,
  seconds: number,
): Promise<{ perSecond: number; latenciesMs: number[] }> {
  const { perSecond, latenciesMs } = expectSuccess(
    await sendLoad({
      url: server.process.url,
      paths: [FEATURES_PATH],
      headers: WRITE_HEADERS,
      body: () => bodyOf(server.fleet.moves(batch)),
      connections,
      seconds,
    }),
  );
  return { perSecond: perSecond * batch, latenciesMs };
}

/** Of a write that has the server to itself. The mean, so that merges count. */
export async function writeCostMs(server: LiveServer, seconds: number): Promise<number> {
  return mean((await upserts(server, 1, 1, seconds)).latenciesMs);
}

/** From sending a write until its tile has arrived with the write in it. */
export async function writeAndTileMs(server: LiveServer, mark: string): Promise<number> {
  const moved = server.fleet.move();
  moved.properties = { ...moved.properties, mark };
  const path = tilePath(LAYER, tileUnder(moved.geometry.coordinates, ZOOM));
  const started = performance.now();
  await server.write([moved]);
  const { headers, body } = await server.send('GET', path, BROTLI);
  const ms = performance.now() - started;
  if ((headers['content-encoding'] ? brotliDecompressSync(body) : body).includes(mark)) return ms;
  // One of the other writes may have moved this very feature again.
  const stored = await server.send('GET', `${FEATURES_PATH}/${moved.id}`, {});
  if (stored.body.includes(mark)) throw new Error(`An acknowledged write is not in ${path}`);
  return ms;
}

/** Sends single writes at a fixed rate, whether or not earlier ones are done, and follows some. */
export async function freshnessMs(server: LiveServer, seconds: number): Promise<number[]> {
  const latenciesMs: number[] = [];
  const run = Date.now();
  let sent = 0;
  await atRate(WRITES_PER_SECOND, seconds, async () => {
    if (++sent % PROBE_EVERY > 0) await server.write(server.fleet.moves(1));
    else latenciesMs.push(await writeAndTileMs(server, `<${run}-${sent}>`));
  });
  return latenciesMs;
}

/** Returns what measures cached tiles outside the city, with batches of writes in the district or none. */
export async function prepareCachedTiles(
  server: LiveServer,
  seconds: number,
): Promise<(batch?: number) => Promise<number>> {
  const random = seededRandom(2);
  const places = Array.from({ length: 600 }, () => placeIn(REGION, random));
  const paths = places
    .filter((place) => !isIn(CITY, place))
    .map((place) => tilePath(LAYER, tileUnder(place, ZOOM)));
  const load = { url: server.process.url, paths, headers: BROTLI };
  const district = server.fleet.idsIn(DISTRICT);
  expectSuccess(await sendLoad(load));

  return async (batch) => {
    const write = (): Promise<void> => server.write(server.fleet.moves(batch!, district));
    const [result] = await Promise.all([
      sendLoad({ ...load, seconds }),
      batch && atRate(WRITES_PER_SECOND / batch, seconds, write),
    ]);
    return expectSuccess(result).perSecond;
  };
}
