import { UserError } from '../../../workers/common/errors.js';
import { parseFilter } from '../../../workers/common/filter/parse.js';
import type { Filter } from '../../../workers/common/filter/tree.js';
import { displayName, fileKindOf, isSideFileOf } from '../../../workers/common/formats.js';
import { createProgress } from '../../../workers/common/progress.js';
import type { InputOf, LoadTasks, ResultOf } from '../../../workers/protocol.js';
import type { Context } from '../../context.js';
import { formatBytes, formatCount, formatTime } from '../../format.js';
import { contentHashOf } from '../content-hash.js';
import { LayerSource } from '../layer-source.js';
import { buildSettings, tileSettings } from '../settings.js';
import type { FileKind, FileSource, FileSpec } from './kinds.js';

type Loaded = ResultOf<LoadTasks['loadFile']>;

const FORMATS_OF_ONE_LAYER = ['geojson', 'csv', 'shapefile', 'flatgeobuf', 'geoparquet'];

/** Files of features, which are read whole into a snapshot. */
export const dataFiles: FileKind = {
  identify: fileKindOf,
  isSideFile: isSideFileOf,
  listLayers(spec, context) {
    if (FORMATS_OF_ONE_LAYER.includes(fileKindOf(spec.input)?.format ?? '')) return undefined;
    return context.pools.load.run('listLayers', readRequestOf(spec, context));
  },
  create: (name, spec, context) => new DataSource(name, spec, context),
};

function readRequestOf(spec: FileSpec, { config }: Context): InputOf<LoadTasks['listLayers']> {
  const { input, table, x, y, geometry, crs: forcedCrs, encoding = config.encoding } = spec;
  return { input, table, x, y, geometry, encoding, forcedCrs, crs: config.crs };
}

class DataSource extends LayerSource implements FileSource {
  private readonly filter: Filter | undefined;
  private hasLoaded = false;

  constructor(
    name: string,
    private readonly spec: FileSpec,
    context: Context,
  ) {
    super(name, spec, context);
    this.filter = spec.filter === undefined ? undefined : parseFilter(spec.filter);
  }

  async load(confirm: () => Promise<void>): Promise<void> {
    const startedAt = performance.now();
    try {
      const loaded = await this.read();
      await confirm();
      this.serve(loaded, performance.now() - startedAt);
    } finally {
      // Either the old snapshot or the new one is now rubbish.
      if (this.hasLoaded) void this.context.pools.release();
      this.hasLoaded = true;
    }
  }

  override async close(): Promise<void> {
    await super.close();
    if (!this.context.closing.aborted) void this.context.pools.release();
  }

  private async read(): Promise<Loaded> {
    const { spec, filter, context } = this;
    const progress = createProgress();
    context.loads.set(progress, this.name);
    try {
      const request = { ...readRequestOf(spec, context), filter, build: buildSettings(spec) };
      const loaded = await context.pools.load.run('loadFile', { ...request, progress });
      // A shell's `>` empties a file long before the program behind it writes.
      if (loaded.bytes === 0) throw new UserError(`${displayName(spec.input)}: the file is empty`);
      return loaded;
    } finally {
      context.loads.delete(progress);
    }
  }

  private serve({ snapshot, summary, hash: dataHash, bytes, notes }: Loaded, ms: number): void {
    const { name, spec, status, context } = this;
    const settings = [spec.layer ?? name, spec.tile_fields, tileSettings(spec, context.config)];
    const contentHash = contentHashOf(dataHash, settings);
    if (status.state === 'ready' && status.description.contentHash === contentHash) {
      return this.setReady(status.description);
    }
    this.publish({ snapshots: [snapshot], version: 0, summary, description: { contentHash } });

    const features = summary.featureCount;
    const verb = status.state === 'ready' ? 'Reloaded' : 'Loaded';
    context.log.info(
      { source: name, features, bytes, ms: Math.round(ms) },
      `${verb} ${name}: ${formatCount(features, 'feature')}, ${formatBytes(bytes)}, ${formatTime(ms)}`,
    );
    const known = new Set(summary.fields.map((field) => field.name));
    const absent = (spec.tile_fields ?? []).filter((field) => !known.has(field));
    const warnings = absent.map((field) => `tile_fields names "${field}", which no feature has`);
    for (const note of [...notes, ...warnings]) {
      context.log.warn({ source: name }, `${displayName(spec.input)}: ${note}`);
    }
  }
}
