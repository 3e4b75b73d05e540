import { randomBytes } from 'node:crypto';
import { renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type ArchiveFormat, archiveKindOf } from '../../workers/common/archive.js';
import { UserError } from '../../workers/common/errors.js';

/** Where an archive goes. It is written under a hidden name beside it, which no server picks up. */
export class Output {
  readonly format: ArchiveFormat;
  readonly name: string;
  readonly temporary: string;

  /** Throws now, before any work is done, if the archive could not be kept. */
  constructor(
    readonly path: string,
    private readonly mayOverwrite: boolean,
  ) {
    const kind = archiveKindOf(path);
    if (!kind) throw new UserError(`${path}: the output must end in .pmtiles or .mbtiles`);
    ({ ending: this.format, stem: this.name } = kind);
    this.temporary = join(
      dirname(path),
      `.${basename(path)}.${randomBytes(4).toString('hex')}.tmp`,
    );
    try {
      writeFileSync(this.temporary, '', { flag: 'wx' });
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      throw new UserError(
        `${path}: ${code === 'ENOENT' ? 'its folder does not exist' : `it cannot be written (${code})`}`,
      );
    }
    try {
      this.checkPlace();
    } catch (error) {
      this.discard();
      throw error;
    }
  }

  /** Gives the archive its name, and says how large it is. */
  keep(): number {
    this.checkPlace();
    renameSync(this.temporary, this.path);
    return statSync(this.path).size;
  }

  discard(): void {
    rmSync(this.temporary, { force: true });
  }

  private checkPlace(): void {
    const { path } = this;
    const found = statSync(path, { throwIfNoEntry: false });
    if (found?.isDirectory()) throw new UserError(`${path}: this is a folder`);
    if (found && !this.mayOverwrite)
      throw new UserError(`${path}: the file exists; replace it with --force`);
    // SQLite would apply what is left of the old file's changes to the new one.
    const log = ['-wal', '-journal']
      .map((end) => path + end)
      .find((side) => statSync(side, { throwIfNoEntry: false })?.size);
    if (log)
      throw new UserError(
        `${log}: another program is writing the archive; close it, or delete this file`,
      );
  }
}
