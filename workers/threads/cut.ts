import { serveTasks, type TaskTable } from './runner.js';

/** Tiles and feature queries. A task keeps no state, may run twice, and should watch its deadline. */
export const tasks = {
  // One line a task:  name: lazy(() => import('../folder/file.js'), 'exportedFunction'),
} satisfies TaskTable;

export default serveTasks(tasks);
