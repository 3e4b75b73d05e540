import { lazy, serveTasks, type TaskTable } from './runner.js';

/** Reading files, parsing writes and building snapshots, for the load and write pools. */
export const tasks = {
  listLayers: lazy(() => import('../load/file.js'), 'listLayers'),
  loadFile: lazy(() => import('../load/file.js'), 'loadFile'),
} satisfies TaskTable;

export default serveTasks(tasks);
