import { lazy, serveTasks, type TaskTable } from './runner.js';

/** Reading files, parsing writes and building snapshots, for the load and write pools. */
export const tasks = {
  listLayers: lazy(() => import('../load/file.js'), 'listLayers'),
  loadFile: lazy(() => import('../load/file.js'), 'loadFile'),
  inspectData: lazy(() => import('../inspect/data.js'), 'inspectData'),
  inspectTile: lazy(() => import('../inspect/tile.js'), 'inspectTile'),
  loadTable: lazy(() => import('../load/table.js'), 'loadTable'),
  parseWrites: lazy(() => import('../live/parse-write.js'), 'parseWrites'),
  buildLayer: lazy(() => import('../live/snapshots.js'), 'buildLayer'),
  applyChanges: lazy(() => import('../live/snapshots.js'), 'applyChanges'),
  mergeSnapshots: lazy(() => import('../live/snapshots.js'), 'mergeSnapshots'),
  retiredDuringMerge: lazy(() => import('../live/snapshots.js'), 'retiredDuringMerge'),
  inspectArchive: lazy(() => import('../archive/tasks.js'), 'inspectArchive'),
} satisfies TaskTable;

export default serveTasks(tasks);
