import { addProtocol, type RequestTransformFunction } from 'maplibre-gl';
import { messageOf } from '../../workers/common/errors.js';
import { BASE, HttpError, request } from './api.js';

export interface TileRecord {
  /** As sent, so after compression. */
  bytes: number;
  /** From asking to having it all. */
  ms: number;
  /** The server's share of that; absent if the tile was cached. */
  cutMs?: string;
  thinned: boolean;
  error?: string;
}

const PROTOCOL = 'measured';
const TILE_URL = /([^/?]+)\/(\d+\/\d+\/\d+)[^/?]*(\?.*)?$/;
const RECORDS_KEPT = 2000;

const records = new Map<string, TileRecord>();

/** `address` is `z/x/y`. */
export function recordOf(source: string, address: string): TileRecord | undefined {
  return records.get(`${source}/${address}`);
}

/** Has the map fetch its tiles through us, as it shows nobody their headers. */
export function measureTiles(): RequestTransformFunction {
  addProtocol(PROTOCOL, async ({ url }, { signal }) => ({ data: await fetchTile(url, signal) }));
  return (url, type) => ({ url: String(type) === 'Tile' ? `${PROTOCOL}://${url}` : url });
}

async function fetchTile(url: string, signal: AbortSignal): Promise<ArrayBuffer> {
  const [tail, source, address] = TILE_URL.exec(url)!;
  const start = performance.now();
  const remember = (record: Omit<TileRecord, 'ms'>): void => {
    const key = `${decodeURIComponent(source)}/${address}`;
    records.delete(key);
    records.set(key, { ...record, ms: performance.now() - start });
    if (records.size > RECORDS_KEPT) records.delete(records.keys().next().value!);
  };
  try {
    const response = await request(BASE + tail, signal);
    const data = await response.arrayBuffer();
    remember({
      bytes: Number(response.headers.get('Content-Length') ?? data.byteLength),
      cutMs: /cut;dur=([\d.]+)/.exec(response.headers.get('Server-Timing') ?? '')?.[1],
      thinned: response.headers.has('Tilewright-Thinned'),
    });
    return data;
  } catch (error) {
    const isHole = error instanceof HttpError && error.status === 404;
    if (!signal.aborted) {
      remember({ bytes: 0, thinned: false, error: isHole ? undefined : messageOf(error) });
    }
    throw error;
  }
}
