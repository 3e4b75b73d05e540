/** `tilewright/live`: keeps a source of a MapLibre or mapbox-gl map current. */
import type { Bounds } from '../../workers/common/mercator.js';
import type { ChangeEvent } from '../events/event.js';
import { listen } from './stream.js';

export type { ChangeEvent };

declare const document: { baseURI: string };

/** What is needed of a map, so that neither library is a dependency. */
export interface LiveMap {
  getSource(id: string): unknown;
  isSourceLoaded(id: string): boolean | undefined;
  getBounds(): { toArray(): number[][] } | null;
  on(type: 'move' | 'remove', listener: () => void): unknown;
  off(type: 'move' | 'remove', listener: () => void): unknown;
  refreshTiles?(sourceId: string): void;
}

interface MapSource {
  url?: string;
  tiles?: string[];
  reload?(): void;
  setUrl(url: string): void;
  setTiles(tiles: string[]): void;
}

export interface FollowOptions {
  /** The least time between two refreshes, in milliseconds. The default is 500. */
  interval?: number;
  /** The source's TileJSON URL, with any `token`. By default it is the map source's own. */
  url?: string;
  /** Is told of each change, whether or not it is in view. */
  onChange?(event: ChangeEvent): void;
}

export interface Following {
  stop(): void;
}

/** Symbols near the edge of the view belong to features beyond it. */
const VIEW_MARGIN = 0.25;
/** How long tiles that are still loading may put off a refresh. */
const MAX_PATIENCE_MS = 10_000;
const POLL_MS = 50;

/** Refreshes the source as its data changes, until it is stopped or the map is removed. */
export function follow(map: LiveMap, sourceId: string, options: FollowOptions = {}): Following {
  const { interval = 500 } = options;
  const sourceNow = (): MapSource | undefined => map.getSource(sourceId) as MapSource | undefined;
  const given = options.url ?? sourceNow()?.url ?? sourceNow()?.tiles?.[0];
  if (!given) throw new Error(`The map has no source "${sourceId}" with a URL: add it first.`);
  const { eventsUrl, sources } = locate(given);

  let due: 'tiles' | 'tilejson' | undefined;
  let changedOutOfView = false;
  let lastRefresh = -Infinity;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function request(what: 'tiles' | 'tilejson'): void {
    if (due !== 'tilejson') due = what;
    const wait = Math.max(lastRefresh + interval - performance.now(), 0);
    timer ??= setTimeout(refresh, wait, performance.now() + wait + MAX_PATIENCE_MS);
  }

  function refresh(deadline: number): void {
    const source = sourceNow();
    // A slow map or network sets the pace, rather than falling ever further behind.
    const isBusy = source && !map.isSourceLoaded(sourceId) && performance.now() < deadline;
    timer = isBusy ? setTimeout(refresh, POLL_MS, deadline) : undefined;
    if (!source || isBusy) return;
    // Without a list of tiles, refreshTiles also drops those that the map keeps out of view.
    if (due === 'tiles' && map.refreshTiles) map.refreshTiles(sourceId);
    else if (source.reload) source.reload();
    else if (source.url) source.setUrl(source.url);
    else if (source.tiles) source.setTiles(source.tiles);
    due = undefined;
    changedOutOfView = false;
    lastRefresh = performance.now();
  }

  function onMove(): void {
    if (changedOutOfView) request('tiles');
  }

  const stopListening = listen(eventsUrl, {
    sources,
    onGap: (atStart) => request(atStart ? 'tiles' : 'tilejson'),
    onChange(event) {
      if (!event.boxes) request(event.removed ? 'tiles' : 'tilejson');
      else if (isInView(map, event.boxes)) request('tiles');
      else changedOutOfView = true;
      options.onChange?.(event);
    },
  });

  function stop(): void {
    stopListening();
    clearTimeout(timer);
    map.off('move', onMove);
    map.off('remove', stop);
  }

  map.on('move', onMove);
  map.on('remove', stop);
  return { stop };
}

/** Takes the URL of TileJSON or of tiles, under any path prefix. */
function locate(given: string): { eventsUrl: string; sources: string[] } {
  const url = new URL(given.replace(/\/\{z\}[^?]*|\/(?=\?|$)/, ''), document.baseURI);
  const events = new URL('_/events', url);
  const token = url.searchParams.get('token');
  if (token) events.searchParams.set('token', token);
  const names = url.pathname.slice(url.pathname.lastIndexOf('/') + 1);
  return { eventsUrl: events.href, sources: decodeURIComponent(names).split(',') };
}

function isInView(map: LiveMap, boxes: Bounds[]): boolean {
  const corners = map.getBounds()?.toArray();
  if (!corners) return true;
  const [[west, south], [east, north]] = corners;
  const across = (east - west) * VIEW_MARGIN;
  const along = (north - south) * VIEW_MARGIN;
  return boxes.some((box) => {
    // The view may show any copy of the world: take the first that does not end west of it.
    const shift = Math.ceil((west - across - box[2]) / 360) * 360;
    return box[0] + shift <= east + across && box[1] <= north + along && box[3] >= south - along;
  });
}
