import type { Context } from '../../context.js';
import { warnOnce } from '../../log.js';
import type { Followed } from './follow.js';
import type { FileSpec } from './kinds.js';
import type { Overlap } from './overlap.js';
import { refresh } from './refresh.js';
import { scanFile, scanFolder, type Scan } from './scan.js';
import { ServedFile } from './served-file.js';
import { isBeingWritten, isSame } from './stamp.js';

/** A file or a folder that was named, and the files that it holds. */
export class LocalInput implements Followed {
  readonly path: string;
  readonly files = new Map<string, ServedFile>();
  private readonly warn: (message: string) => void;

  /** Only a folder has an `overlap`. */
  constructor(
    private readonly spec: FileSpec,
    private readonly context: Context,
    private readonly overlap?: Overlap,
  ) {
    this.path = spec.input;
    this.warn = warnOnce(context.log);
  }

  get isFolder(): boolean {
    return this.overlap !== undefined;
  }

  scan(): Promise<Scan> {
    if (!this.isFolder) return scanFile(this.path);
    return scanFolder(this.path, (folder) => this.warn(`${folder}: no permission to read it`));
  }

  update(earlier: Scan, now: Scan): boolean {
    const { changed, isUnsettled } = this.compare(earlier, now);
    refresh(changed, this.context.catalog).catch((err: unknown) =>
      this.context.log.error({ err }, `${this.path}: could not take in a change`),
    );
    return isUnsettled;
  }

  /** Lets go of the files that have gone, and gives those that are new or changed and lie still. */
  compare(earlier: Scan, now: Scan): { changed: ServedFile[]; isUnsettled: boolean } {
    const changed: ServedFile[] = [];
    let isUnsettled = false;
    for (const path of new Set([...this.files.keys(), ...[...now.keys()].sort()])) {
      const stamp = now.get(path) ?? [];
      let file = this.files.get(path);
      if (file && isSame(file.stamp, stamp)) continue;
      if (file?.isBusy || isBeingWritten(earlier.get(path) ?? [], stamp)) {
        isUnsettled = true;
      } else if (stamp.length === 0) {
        this.lose(path, file!);
      } else {
        file ??= this.adopt(path);
        file.stamp = stamp;
        changed.push(file);
      }
    }
    return { changed, isUnsettled };
  }

  private adopt(path: string): ServedFile {
    const finding = this.overlap && { folder: this.path, overlap: this.overlap };
    const file = new ServedFile({ ...this.spec, input: path }, this.context, finding);
    this.files.set(path, file);
    return file;
  }

  private lose(path: string, file: ServedFile): void {
    if (!this.isFolder) return file.reportMissing();
    this.files.delete(path);
    void file.close();
  }
}
