import { lazy, serveTasks, type TaskTable } from './runner.js';

/** Blocking libraries. A task keeps its connection in its module, and opens it if it is not there. */
export const tasks = {
  // One line a task:  name: lazy(() => import('../folder/file.js'), 'exportedFunction'),
  openState: lazy(() => import('../live/sqlite/tasks.js'), 'openState'),
  closeState: lazy(() => import('../live/sqlite/tasks.js'), 'closeState'),
  commitWrites: lazy(() => import('../live/sqlite/tasks.js'), 'commitWrites'),
  readStoredLayer: lazy(() => import('../live/sqlite/tasks.js'), 'readStoredLayer'),
  readStoredFeatures: lazy(() => import('../live/sqlite/tasks.js'), 'readStoredFeatures'),
} satisfies TaskTable;

export default serveTasks(tasks);
