import type { Suite } from '../harness/suite.js';

export const SUITES: Record<string, () => Promise<{ default: Suite }>> = {
  cut: () => import('./cut/index.js'),
  http: () => import('./http.js'),
  load: () => import('./load/index.js'),
  queries: () => import('./queries.js'),
  scale: () => import('./scale.js'),
};
