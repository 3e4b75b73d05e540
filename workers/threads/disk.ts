import { lazy, serveTasks, type TaskTable } from './runner.js';

/** Blocking libraries. A task keeps its connection in its module, and opens it if it is not there. */
export const tasks = {
  openState: lazy(() => import('../live/sqlite/tasks.js'), 'openState'),
  closeState: lazy(() => import('../live/sqlite/tasks.js'), 'closeState'),
  commitWrites: lazy(() => import('../live/sqlite/tasks.js'), 'commitWrites'),
  readStoredLayer: lazy(() => import('../live/sqlite/tasks.js'), 'readStoredLayer'),
  readStoredFeatures: lazy(() => import('../live/sqlite/tasks.js'), 'readStoredFeatures'),
  holdArchive: lazy(() => import('../archive/tasks.js'), 'holdArchive'),
  dropArchive: lazy(() => import('../archive/tasks.js'), 'dropArchive'),
  readArchiveTile: lazy(() => import('../archive/tasks.js'), 'readArchiveTile'),
  beginArchive: lazy(() => import('../archive/writer.js'), 'beginArchive'),
  addToArchive: lazy(() => import('../archive/writer.js'), 'addToArchive'),
  finishArchive: lazy(() => import('../archive/writer.js'), 'finishArchive'),
} satisfies TaskTable;

export default serveTasks(tasks);
