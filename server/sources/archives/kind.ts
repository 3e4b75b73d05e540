import { archiveKindOf } from '../../../workers/common/archive.js';
import type { FileKind } from '../files/kinds.js';
import { ArchiveSource } from './source.js';

/** PMTiles and MBTiles. An archive is one source, however many layers its tiles have. */
export const archiveFiles: FileKind = {
  identify: archiveKindOf,
  isSideFile: (file, path) => path === `${file}-wal`,
  listLayers: () => undefined,
  create: (name, spec, context) => new ArchiveSource(name, spec, context),
};
