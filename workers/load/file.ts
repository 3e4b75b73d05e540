import type { Filter } from '../common/filter/tree.js';
import type { BuildSettings, Snapshot, SnapshotSummary } from '../common/layer.js';
import { writeProgress, type Progress } from '../common/progress.js';
import { hashOf } from '../pack.js';
import { matchProperties } from '../query/match.js';
import { withInput, type Input } from '../read/input.js';
import { located, type Batch, type LayerReader, type ReadOptions } from '../read/reader.js';
import { scanLayer, type Sink } from '../read/scan.js';
import { SnapshotBuilder } from '../snapshot/builder.js';
import { MemoryGuard } from './memory.js';
import { NameCheck } from './names.js';

export interface FileRequest extends ReadOptions {
  /** A path or an http(s) URL. */
  input: string;
}

export interface LoadRequest extends FileRequest {
  /** Features that fail it never enter the snapshot. */
  filter?: Filter;
  build: BuildSettings;
  progress?: Progress;
}

export interface LoadedFile {
  snapshot: Snapshot;
  summary: SnapshotSummary;
  /** Of the snapshot's bytes, so it covers side files and settings, and cannot race with an edit. */
  hash: string;
  /** The size of the file. */
  bytes: number;
  /** What the user should be told, such as how many rows were skipped. Each lacks the file's name. */
  notes: string[];
}

type BuiltLayer = Pick<LoadedFile, 'snapshot' | 'summary' | 'notes'> & { crs: string };

/** A file of one layer gives its own name; one that holds no geographic data gives none. */
export function listLayers(request: FileRequest): Promise<string[]> {
  return withInput(request.input, request, (input) => input.layers);
}

export function loadFile(request: LoadRequest): Promise<LoadedFile> {
  return withInput(request.input, request, async (input) => {
    const { snapshot, summary, notes } = await buildLayer(input, request, true);
    const hash = hashOf(new Uint8Array(snapshot.buffer, 0, snapshot.byteLength));
    return { snapshot, summary, hash, bytes: input.file.size, notes };
  });
}

export function buildLayer(
  input: Input,
  request: LoadRequest,
  shared: boolean,
): Promise<BuiltLayer> {
  const { progress } = request;
  const report = (count: number): void =>
    progress && writeProgress(progress, input.file.fractionRead, count);
  return input.withLayer(request.table, async (layer) => {
    const { sink, crs } = await scanLayer(
      layer,
      request,
      () => new SnapshotSink(request, layer, report),
    );
    if (sink.count > 0) sink.names.finish(layer.fields);
    const notes = [...(layer.notes ?? []), ...sink.notes()];
    return { ...sink.builder.finish({ shared }), notes, crs: crs?.name ?? 'EPSG:4326' };
  });
}

class SnapshotSink implements Sink {
  readonly builder: SnapshotBuilder;
  readonly names: NameCheck;
  count = 0;
  private readonly memory = new MemoryGuard();
  private readonly matches?: (properties: Record<string, unknown>) => boolean;
  /** Set if a setting names the column of the ids, which must then be a property too. */
  private readonly idColumn?: string;
  private skipped = 0;
  private firstSkipped = '';

  constructor(
    { build, filter }: LoadRequest,
    { idColumn }: LayerReader,
    private readonly report: (count: number) => void,
  ) {
    this.builder = new SnapshotBuilder(build);
    this.names = new NameCheck(build, filter);
    this.matches = filter && matchProperties(filter);
    if (idColumn !== undefined && this.names.isNamed(idColumn)) this.idColumn = idColumn;
  }

  take(batch: Batch): void {
    const { features } = batch;
    const { idColumn } = this;
    if (idColumn !== undefined) {
      for (const one of features) one.properties = { [idColumn]: one.id, ...one.properties };
    }
    this.memory.check();
    this.names.meet(features);
    let index = 0;
    try {
      for (; index < features.length; index++) {
        const feature = features[index];
        if (this.matches && !this.matches(feature.properties ?? {})) continue;
        if (this.builder.add(feature)) continue;
        if (this.skipped++ === 0) this.firstSkipped = batch.placeOf(index);
      }
    } catch (error) {
      throw located(error, batch.placeOf(index));
    }
    this.report((this.count += features.length));
  }

  notes(): string[] {
    const { skipped, firstSkipped } = this;
    if (skipped === 0) return [];
    if (skipped === 1) return [`skipped 1 feature with no geometry, at ${firstSkipped}`];
    return [`skipped ${skipped} features with no geometry, the first at ${firstSkipped}`];
  }
}
