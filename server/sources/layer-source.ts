import { UserError } from '../../workers/common/errors.js';
import type { Layer, SnapshotSummary } from '../../workers/common/layer.js';
import { WORLD_BOUNDS, type Bounds } from '../../workers/common/mercator.js';
import { MVT_TYPE, type Tile } from '../../workers/common/tile.js';
import type { SourceSettings } from '../config/source-schema.js';
import type { Context } from '../context.js';
import type { Job } from '../pools/job.js';
import { BaseSource } from './base-source.js';
import { LayerQueries } from './layer-queries.js';
import type { Queries } from './queries.js';
import { describeSettings, tileSettings } from './settings.js';
import type { SourceDescription, TileRequest } from './source.js';

export interface LayerData extends Pick<Layer, 'snapshots' | 'version' | 'isNumbered'> {
  summary: Pick<SnapshotSummary, 'bounds' | 'kinds' | 'fields' | 'idFields'>;
  /** What differs from a file's description, such as `bounds` and `selection` for a live layer. */
  description?: Partial<SourceDescription>;
}

/** Serves tiles from snapshots in memory: those of a file, a live layer or a mirrored table. */
export class LayerSource extends BaseSource {
  readonly queries: Queries = new LayerQueries(this, this.context.pools);
  summary: LayerData['summary'] = { bounds: null, kinds: [], fields: [], idFields: [] };
  private current: Layer | undefined;

  constructor(
    name: string,
    readonly settings: SourceSettings,
    context: Context,
  ) {
    super(name, context);
  }

  /** What to hand to a worker. */
  get layer(): Layer {
    if (this.current) return this.current;
    throw new UserError(`the source "${this.name}" has no data`, 'unavailable');
  }

  /** Serves new data, in which any tile may differ. */
  publish(data: LayerData): void {
    this.swap(data);
    this.changeEverywhere(data.version || undefined);
  }

  /**
   * Serves new data and leaves cached tiles alone: for a merge, or for a subclass that answers
   * `changedSince` and announces by itself.
   */
  protected swap({ snapshots, version, isNumbered, summary, description }: LayerData): void {
    if (this.isClosed) return;
    const { settings } = this;
    const name = settings.layer ?? this.name;
    const { fields, idFields, kinds } = (this.summary = summary);
    this.current = {
      name,
      settings: tileSettings(settings, this.context.config),
      snapshots,
      version,
      isNumbered,
    };
    this.setReady({
      contentType: MVT_TYPE,
      ...describeSettings(settings),
      bounds: summary.bounds ? withArea(summary.bounds) : WORLD_BOUNDS,
      layers: [{ name, fields, idFields, kinds, tileFields: settings.tile_fields }],
      selection: 'known-fields',
      ...description,
    });
  }

  tile({ z, x, y, filter, fields, encodings }: TileRequest, job: Job): Promise<Tile> {
    const selection = { filter, fields: fields ?? this.settings.tile_fields };
    const input = { layer: this.layer, address: { z, x, y }, selection, encoding: encodings[0] };
    return this.context.pools.cut.run('tile', input, job);
  }

  override close(): Promise<void> {
    this.current = undefined;
    return super.close();
  }
}

/**
 * Rounds outwards to about 10 cm. Maps ask for no tile if bounds have no area and lie on a tile's
 * edge, as those of a lone point at 0°, 0° would.
 */
export function withArea([west, south, east, north]: Bounds): Bounds {
  const down = (degrees: number): number => (Math.ceil(degrees * 1e6) - 1) / 1e6;
  const up = (degrees: number): number => (Math.floor(degrees * 1e6) + 1) / 1e6;
  return [
    Math.max(down(west), WORLD_BOUNDS[0]),
    Math.max(down(south), WORLD_BOUNDS[1]),
    Math.min(up(east), WORLD_BOUNDS[2]),
    Math.min(up(north), WORLD_BOUNDS[3]),
  ];
}
