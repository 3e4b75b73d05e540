import type { Catalog } from '../catalog.js';
import type { ServedFile } from './served-file.js';

/**
 * Brings the catalog in line with the layers that these files hold now, and gives those to load.
 * Files that turn up together are named together, so that none wins a clash by being first.
 */
export async function registerLayers(files: ServedFile[], catalog: Catalog): Promise<ServedFile[]> {
  const listed = await Promise.all(
    files.map(async (file) => ({ file, tables: await file.listTables() })),
  );
  const added = listed.flatMap(({ file, tables }) =>
    (tables ? file.keepOnly(tables) : []).map((table) => ({ file, table })),
  );
  const unnamed = added.filter(({ file, table }) => file.configuredName(table) === undefined);
  const names = catalog.chooseNames(unnamed.map(({ file, table }) => file.offerNames(table)));
  let next = 0;
  for (const { file, table } of added) file.add(table, file.configuredName(table) ?? names[next++]);
  return listed.filter(({ tables }) => tables).map(({ file }) => file);
}

/** Reads files again after a change. Their faults are reported by themselves. */
export async function refresh(files: ServedFile[], catalog: Catalog): Promise<void> {
  for (const file of files) file.isBusy = true;
  const toLoad = new Set(await registerLayers(files, catalog));
  const loads = files.map(async (file) => {
    if (toLoad.has(file)) await file.load();
    file.isBusy = false;
  });
  await Promise.all(loads);
}
