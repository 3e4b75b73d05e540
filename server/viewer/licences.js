// The notices that must travel with the code that the viewer bundles.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

/** Covers the packages' own dependencies too, as MapLibre comes with those built in. */
export function licencesOf(names) {
  const folders = new Set(names.map((name) => folderOf(name, import.meta.dirname)));
  const notices = [];
  for (const folder of folders) {
    const { name, version, license, dependencies = {} } = JSON.parse(read(folder, 'package.json'));
    for (const dependency of Object.keys(dependencies)) {
      if (!dependency.startsWith('@types/')) folders.add(folderOf(dependency, folder));
    }
    notices.push(`${name} ${version} (${license})\n\n${noticeIn(folder)}`);
  }
  return notices.join(`\n${'-'.repeat(80)}\n\n`);
}

function folderOf(name, from) {
  const places = createRequire(join(from, 'package.json')).resolve.paths(name);
  return places.map((place) => join(place, name)).find(existsSync);
}

/** A few packages state their licence only in their README. */
function noticeIn(folder) {
  const files = readdirSync(folder);
  const file = [/^licen[cs]e/i, /^readme/i].flatMap((kind) => files.filter((f) => kind.test(f)))[0];
  return read(folder, file);
}

function read(folder, file) {
  return readFileSync(join(folder, file), 'utf8');
}
