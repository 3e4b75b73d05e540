/** The tasks of each pool, as types: all that the request thread knows of the workers. */
import type { tasks as cutTasks } from './threads/cut.js';
import type { tasks as diskTasks } from './threads/disk.js';
import type { tasks as loadTasks } from './threads/load.js';
import type { tasks as remoteTasks } from './threads/remote.js';
import type { Handler } from './threads/runner.js';

export type { TaskTable } from './threads/runner.js';

export type CutTasks = typeof cutTasks;
export type LoadTasks = typeof loadTasks;
export type DiskTasks = typeof diskTasks;
export type RemoteTasks = typeof remoteTasks;

export type InputOf<Task extends Handler> = Parameters<Task>[0];
export type ResultOf<Task extends Handler> = Awaited<ReturnType<Task>>;
