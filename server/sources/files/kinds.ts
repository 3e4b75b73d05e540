import type { SourceSpec } from '../../config/source-schema.js';
import type { Context } from '../../context.js';
import { archiveFiles } from '../archives/kind.js';
import type { Source } from '../source.js';
import { dataFiles } from './data-source.js';

/** The settings of a source whose input is one file, or the URL of one. */
export interface FileSpec extends SourceSpec {
  input: string;
}

export interface FileSource extends Source {
  /**
   * Reads the file, at first and after each change, never twice at once. Until it succeeds, the old
   * data serves. It awaits `confirm` between reading and serving: that throws if the read was torn.
   */
  load(confirm: () => Promise<void>): Promise<void>;
  fail(error: string): void;
}

/** What a file becomes. Finding, naming and following files is the same for every kind. */
export interface FileKind {
  /** The two parts of the file's name, if this kind reads it. */
  identify(input: string): { stem: string; ending: string } | undefined;
  /** Whether `path` holds part of the data of `file`. */
  isSideFile(file: string, path: string): boolean;
  /** The file's layers, none if it holds no map data; undefined if the ending promises one layer. */
  listLayers(spec: FileSpec, context: Context): Promise<string[]> | undefined;
  create(name: string, spec: FileSpec, context: Context): FileSource;
}

const FILE_KINDS: FileKind[] = [dataFiles, archiveFiles];

export function kindOfFile(input: string): FileKind | undefined {
  return FILE_KINDS.find((kind) => kind.identify(input));
}

/** For a file that was named: the readers may still know it by its content, or say what they take. */
export const FALLBACK_KIND = dataFiles;
