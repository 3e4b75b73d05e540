import { serveTasks, type TaskTable } from './runner.js';

/** Blocking libraries. A task keeps its connection in its module, and opens it if it is not there. */
export const tasks = {
  // One line a task:  name: lazy(() => import('../folder/file.js'), 'exportedFunction'),
} satisfies TaskTable;

export default serveTasks(tasks);
