import { DATA_SETS, fileOf, placesOf } from '../data-sets/index.js';
import { expectSuccess, sendLoad } from '../harness/http-load.js';
import { pickOne, seededRandom } from '../harness/random.js';
import { startServer, type RunningServer } from '../harness/server.js';
import { tilePath, viewport } from '../harness/tile-lists.js';

const ZOOM = 14;
/** Long enough for the threads that loaded the file to exit. */
const WARM_UP_SECONDS = 4;

export async function startUncachedServer(): Promise<RunningServer> {
  return startServer([await fileOf(DATA_SETS.streets), '--cache-size', '0']);
}

/**
 * Makes viewports over a city with every street and building in view. The city has few such
 * tiles, so each request has a filter of its own that keeps all features: no two can share a cut.
 */
export async function heavyViewports(): Promise<() => string[]> {
  const places = await placesOf(DATA_SETS.streets);
  const random = seededRandom(1);
  let serial = 0;
  return () =>
    viewport(pickOne(places, random), ZOOM).map((tile) => {
      const filter = encodeURIComponent(`highway IS NULL OR highway <> '${serial++}'`);
      return `${tilePath('streets', tile)}?filter=${filter}`;
    });
}

/** Keeps a server fully busy for a while, and returns the tiles that it gave a second. */
export async function saturate(url: string, seconds: number): Promise<number> {
  const paths = Array.from({ length: 2000 }, await heavyViewports()).flat();
  const headers = { 'accept-encoding': 'br' };
  return expectSuccess(await sendLoad({ url, paths, seconds, headers })).perSecond;
}

export async function warmUp(url: string): Promise<void> {
  await saturate(url, WARM_UP_SECONDS);
}
