// A person at a map: opens it somewhere, then pans and zooms, with a pause after each move.
/* global __ENV */
import { check, fail, sleep } from 'k6';
import http from 'k6/http';

const COLUMNS = 3;
const ROWS = 2;
const MOVES = 12;
const MAX_ZOOM = 16;

const BASE_URL = __ENV.URL;
export const USERS = Number(__ENV.USERS ?? 500);
export const SECONDS = Number(__ENV.SECONDS ?? 60);

const headers = {
  'Accept-Encoding': 'gzip, br',
  ...(__ENV.TOKEN && { Authorization: `Bearer ${__ENV.TOKEN}` }),
};
// A fixed name, or k6 would keep a time series for each tile.
const tileOptions = { headers, tags: { name: 'tile' }, responseType: 'none' };

const between = (low, high) => low + Math.random() * (high - low);
const pickOne = (items) => items[Math.floor(Math.random() * items.length)];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Finds the sources, and places in each where there is something to see. */
export function findSources() {
  if (!BASE_URL) fail('Give the server with -e URL=..., or use `npm run stress -- k6`.');
  const get = (path) => http.get(`${BASE_URL}/${path}`, { headers, tags: { name: 'setup' } });
  const names = __ENV.SOURCES?.split(',') ?? Object.keys(get('catalog').json('tiles'));
  return names.map(encodeURIComponent).map((name) => {
    const { tiles, minzoom, maxzoom, bounds } = get(name).json();
    const [west, south, east, north] = bounds;
    const sample = get(`${name}/features?limit=200`);
    const features = sample.status === 200 ? sample.json('features') : [];
    const places = features.map(({ geometry }) => firstPosition(geometry)).filter(Boolean);
    places.push([(west + east) / 2, (south + north) / 2]);
    const highest = Math.max(minzoom, Math.min(maxzoom, MAX_ZOOM));
    return { template: tiles[0], minzoom, maxzoom: highest, places };
  });
}

function firstPosition(geometry) {
  let position = geometry?.coordinates;
  while (Array.isArray(position?.[0])) position = position[0];
  return position;
}

export function visit(sources) {
  const { template, minzoom, maxzoom, places } = pickOne(sources);
  const [longitude, latitude] = pickOne(places);
  // The centre, from 0 to 1 across the world.
  let x = longitude / 360 + 0.5;
  let y = 0.5 - Math.asinh(Math.tan((latitude * Math.PI) / 180)) / (2 * Math.PI);
  let zoom = Math.round(between(minzoom, (minzoom + maxzoom) / 2));
  const seen = new Set();

  for (let move = 0; move < MOVES; move++) {
    const urls = viewport(template, x, y, zoom).filter((url) => !seen.has(url));
    urls.forEach((url) => seen.add(url));
    const requests = urls.map((url) => ['GET', url, null, tileOptions]);
    for (const response of requests.length > 0 ? http.batch(requests) : []) {
      check(response, { 'tile served': ({ status }) => status === 200 || status === 204 });
    }
    sleep(between(0.5, 2));
    if (Math.random() < 0.5) {
      x += between(-1.5, 1.5) / 2 ** zoom;
      y += between(-1, 1) / 2 ** zoom;
    } else {
      zoom = clamp(zoom + (Math.random() < 0.7 ? 1 : -1), minzoom, maxzoom);
    }
  }
}

function viewport(template, x, y, zoom) {
  const side = 2 ** zoom;
  const left = Math.round(x * side - COLUMNS / 2);
  const top = Math.round(y * side - ROWS / 2);
  const urls = [];
  for (let row = Math.max(top, 0); row < Math.min(top + ROWS, side); row++) {
    for (let column = Math.max(left, 0); column < Math.min(left + COLUMNS, side); column++) {
      urls.push(template.replace('{z}', zoom).replace('{x}', column).replace('{y}', row));
    }
  }
  return urls;
}

export function probeHealth() {
  http.get(`${BASE_URL}/health`, { tags: { name: 'health' } });
}

/** Options for users who come and go by `stages`, while `/health` is asked ten times a second. */
export function optionsFor(stages, thresholds) {
  return {
    scenarios: {
      users: { executor: 'ramping-vus', stages, gracefulRampDown: '1s', gracefulStop: '1s' },
      health: {
        executor: 'constant-arrival-rate',
        exec: 'probeHealth',
        rate: 10,
        duration: `${SECONDS}s`,
        preAllocatedVUs: 4,
      },
    },
    summaryTrendStats: ['med', 'p(95)', 'p(99)', 'max'],
    thresholds: { http_req_failed: ['rate==0'], checks: ['rate==1'], ...thresholds },
  };
}
