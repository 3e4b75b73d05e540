import { serveTasks, type TaskTable } from './runner.js';

/** Reading files, parsing writes and building snapshots, for the load and write pools. */
export const tasks = {
  // One line a task:  name: lazy(() => import('../folder/file.js'), 'exportedFunction'),
} satisfies TaskTable;

export default serveTasks(tasks);
