// Serves the sample data, and drives simulated vehicles between its cities by writing over HTTP.
/* global console, fetch, performance, process */
import { randomUUID } from 'node:crypto';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createTileServer } from 'tilewright';

const VEHICLES = 4000;
const STEP_MS = 500;
const NEIGHBOURS = 6;
/** In degrees a second: far too fast, so that they are seen to move on a map of a continent. */
const SPEEDS = { lorry: 0.03, coach: 0.05, van: 0.08 };

const pick = (items) => items[Math.floor(Math.random() * items.length)];
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

const { features } = JSON.parse(
  await readFile(join(import.meta.dirname, 'cities.geojson'), 'utf8'),
);
const cities = features.map(({ properties, geometry }) => ({
  name: properties.name,
  at: geometry.coordinates,
}));

function nextStop(city) {
  if (!city.neighbours) {
    const others = cities.map((other) => ({ other, far: distance(other.at, city.at) }));
    const near = others.filter(({ far }) => far > 0 && far < 10).sort((a, b) => a.far - b.far);
    city.neighbours = near.slice(0, NEIGHBOURS).map(({ other }) => other);
  }
  return pick(city.neighbours) ?? city;
}

function drive(vehicle, seconds) {
  const { id, kind, at, goal } = vehicle;
  const share = Math.min((SPEEDS[kind] * seconds) / distance(at, goal.at), 1);
  vehicle.at = at.map((degrees, axis) => degrees + (goal.at[axis] - degrees) * share);
  if (share === 1) vehicle.goal = nextStop(goal);
  const geometry = { type: 'Point', coordinates: vehicle.at };
  return { type: 'Feature', id, properties: { kind, destination: goal.name }, geometry };
}

const vehicles = Array.from({ length: VEHICLES }, (_, id) => {
  const city = pick(cities);
  return { id, kind: pick(Object.keys(SPEEDS)), at: city.at, goal: nextStop(city) };
});

let running = true;
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => (running = false));

const state = await mkdtemp(join(tmpdir(), 'tilewright-demo-'));
const token = randomUUID();
const tiles = await createTileServer({
  inputs: [import.meta.dirname],
  sources: { vehicles: { live: true, expire_after: '1m' } },
  state,
  write_token: token,
  log_level: 'warn',
});
try {
  const { url } = await tiles.listen();
  console.log(`${VEHICLES} simulated vehicles are on the move at ${url}/ (Ctrl-C stops them)`);
  while (running) {
    const started = performance.now();
    const moved = vehicles.map((vehicle) => drive(vehicle, STEP_MS / 1000));
    const response = await fetch(`${url}/vehicles/features`, {
      method: 'POST',
      headers: { Authorization: `Bearer ${token}` },
      body: JSON.stringify({ type: 'FeatureCollection', features: moved }),
    });
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.detail);
    await sleep(Math.max(started + STEP_MS - performance.now(), 0));
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await tiles.close();
  await rm(state, { recursive: true });
}
