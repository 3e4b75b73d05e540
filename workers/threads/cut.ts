import { joinTiles, makeTile, packBytes } from '../tile.js';
import { lazy, serveTasks, type TaskTable } from './runner.js';

/** Tiles and feature queries. A task keeps no state, may run twice, and should watch its deadline. */
export const tasks = {
  tile: makeTile,
  packBytes,
  joinTiles,
  stats: lazy(() => import('../query/stats.js'), 'computeStats'),
  findFeatures: lazy(() => import('../query/features.js'), 'findFeatures'),
  findFeature: lazy(() => import('../query/features.js'), 'findFeature'),
  findIds: lazy(() => import('../query/features.js'), 'findIds'),
  packFeatures: lazy(() => import('../query/answers.js'), 'packFeatures'),
  packFeature: lazy(() => import('../query/answers.js'), 'packFeature'),
  packJson: lazy(() => import('../query/answers.js'), 'packJson'),
  packStoredFeature: lazy(() => import('../live/answers.js'), 'packStoredFeature'),
  packStoredPage: lazy(() => import('../live/answers.js'), 'packStoredPage'),
  surveyLayer: lazy(() => import('../export/survey.js'), 'surveyLayer'),
  exportBlock: lazy(() => import('../export/block.js'), 'exportBlock'),
} satisfies TaskTable;

export default serveTasks(tasks);
