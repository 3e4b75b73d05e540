import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';

/**
 * The path of an outside program, from PATH or else from `folders`. If it is missing, says how to
 * get it and returns undefined, for `describe.skipIf(!path)`; under CI=true it throws instead.
 */
export function findProgram(name: string, howToGet: string, folders: string[] = []) {
  const path = [...(process.env.PATH ?? '').split(delimiter), ...folders]
    .map((folder) => join(folder, name))
    .find(isExecutable);
  if (!path) reportMissing(name, howToGet);
  return path;
}

/** Says why tests are skipped. Under CI=true it throws instead. */
export function reportMissing(name: string, howToGet: string) {
  if (process.env.CI === 'true') throw new Error(`These tests need ${name}: ${howToGet}`);
  process.stderr.write(`Skipping the tests that need ${name}: ${howToGet}\n`);
}

function isExecutable(path: string) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
