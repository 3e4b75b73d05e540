import type { Dirent } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { kindOfFile } from './kinds.js';
import { isMissing, stampOf, type Stamp } from './stamp.js';

/** The data files that an input holds now, by path. */
export type Scan = Map<string, Stamp>;

/** Hidden files, Office's lock files, and folders that programs keep for themselves. */
export function isPassedOver(name: string): boolean {
  return /^(\.|~\$|node_modules$|__MACOSX$)/.test(name);
}

/** A file and its side files share this. */
export function familyOf(path: string): string {
  return path.replace(/\.[^./\\]*$/, '').toLowerCase();
}

function stampFamily(file: string, family: string[]): Promise<Stamp> {
  const kind = kindOfFile(file);
  return stampOf([file, ...family.filter((path) => kind?.isSideFile(file, path)).sort()]);
}

export async function scanFile(file: string): Promise<Scan> {
  const name = basename(file);
  const siblings = await readdir(dirname(file)).catch(() => []);
  const family = siblings
    .filter((sibling) => familyOf(sibling) === familyOf(name))
    .map((sibling) => file.slice(0, -name.length) + sibling);
  const stamp = await stampFamily(file, family);
  return new Map(stamp.length > 0 ? [[file, stamp]] : []);
}

/** Goes into subfolders and follows links. `onRefused` hears of folders that we may not read. */
export async function scanFolder(root: string, onRefused: (folder: string) => void): Promise<Scan> {
  const scan: Scan = new Map();
  const visited = new Set<string>();
  // It grows as it is walked. Links come last, so that a folder is known by its own name.
  const folders = [root];
  const linkedFolders: string[] = [];

  for (let folder; (folder = folders.pop() ?? linkedFolders.shift());) {
    const families = new Map<string, string[]>();
    for (const entry of await entriesOf(folder)) {
      if (isPassedOver(entry.name)) continue;
      const path = join(folder, entry.name);
      const target = entry.isSymbolicLink() ? await stat(path).catch(() => undefined) : entry;
      if (target?.isDirectory()) (target === entry ? folders : linkedFolders).push(path);
      if (!target?.isFile()) continue;
      if (!families.get(familyOf(path))?.push(path)) families.set(familyOf(path), [path]);
    }
    const stamps = await Promise.all(
      [...families.values()].flatMap((family) =>
        family.filter(kindOfFile).map((file) => stampFamily(file, family)),
      ),
    );
    for (const stamp of stamps) if (stamp.length > 0) scan.set(stamp[0].path, stamp);
  }
  return scan;

  async function entriesOf(folder: string): Promise<Dirent[]> {
    try {
      const real = await realpath(folder);
      if (visited.has(real)) return [];
      visited.add(real);
      return await readdir(folder, { withFileTypes: true });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EACCES') onRefused(folder);
      // Any other fault may pass, and must not look as if the files had gone.
      else if (!isMissing(error)) throw error;
      return [];
    }
  }
}
