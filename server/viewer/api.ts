export type Parameters = Record<string, string | undefined>;

export interface CatalogEntry {
  content_type?: string;
  state?: 'loading' | 'ready' | 'failed';
  error?: string;
}

type Fields = Record<string, string>;

export interface TileJson {
  tiles: string[];
  minzoom: number;
  maxzoom: number;
  bounds: [number, number, number, number];
  attribution?: string;
  vector_layers?: { id: string; fields?: Fields; other_fields?: Fields }[];
}

export class HttpError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Every address is relative to the page, so any path prefix or proxy works with no setting. */
export const BASE = new URL('.', location.href).href;

const TOKEN_KEY = `token ${BASE}`;

/** Moves `?token=` out of the address bar, from where it would be shared with every link. */
export function takeTokenFromAddress(): void {
  const token = new URLSearchParams(location.search).get('token');
  if (token === null) return;
  setToken(token);
  history.replaceState(null, '', location.pathname + location.hash);
}

export function setToken(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
}

export function getToken(): string | undefined {
  return sessionStorage.getItem(TOKEN_KEY) ?? undefined;
}

export function urlOf(path: string, parameters: Parameters = {}): string {
  const query = Object.entries({ ...parameters, token: getToken() })
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${encodeURIComponent(value)}`))
    .join('&');
  return `${BASE}${path}${query && '?'}${query}`;
}

/** Throws the server's own account of a failure. */
export async function request(url: string, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal });
  if (response.ok) return response;
  const problem = (await response.json().catch(() => ({}))) as { detail?: string };
  throw new HttpError(problem.detail ?? `the server answered ${response.status}`, response.status);
}

export async function getJson<T>(path: string, parameters?: Parameters): Promise<T> {
  return (await (await request(urlOf(path, parameters))).json()) as T;
}

/** Runs `step` now, and again `intervalMs` after each run ends, while the page can be seen. */
export async function repeat(intervalMs: number, step: () => Promise<void>): Promise<never> {
  for (;;) {
    await step();
    await new Promise((resolve) => setTimeout(() => requestAnimationFrame(resolve), intervalMs));
  }
}
