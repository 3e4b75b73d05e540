import type { Suite } from '../harness/suite.js';

export const SUITES: Record<string, () => Promise<{ default: Suite }>> = {
  archives: () => import('./archives/serve.js'),
  cut: () => import('./cut/index.js'),
  formats: () => import('./formats/index.js'),
  files: () => import('./files.js'),
  export: () => import('./archives/export.js'),
  http: () => import('./http.js'),
  live: () => import('./live/index.js'),
  load: () => import('./load/index.js'),
  postgis: () => import('./postgis/index.js'),
  queries: () => import('./queries.js'),
  scale: () => import('./scale.js'),
  tour: () => import('./tour.js'),
};

/** These take long, so they run only if named. */
export const SOAKS: typeof SUITES = {
  'live-soak': () => import('./live/soak.js'),
};
