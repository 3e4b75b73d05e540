import { UserError } from '../../workers/common/errors.js';
import { type Block, type TileBatch, WORLD_SQUARE } from '../../workers/common/export.js';
import type { Context } from '../context.js';
import { formatBytes, formatCount } from '../format.js';
import { cpuCount } from '../pools/index.js';
import { chooseMembers, type Exported } from './members.js';
import type { Output } from './output.js';
import { runPipeline } from './pipeline.js';
import { areasOf, chooseZooms, dataAt, describeExport, type Limits } from './plan.js';
import { WorkEstimate } from './progress.js';

export interface ExportOptions extends Limits {
  sources?: string[];
}

/** Writes the sources of a loaded catalog to an archive. Its counts may be read while it runs. */
export class Export {
  /** An estimate, from 0 to 1. */
  fraction = 0;
  tiles = 0;
  private thinned = 0;
  private largestLayer = 0;
  private lowestZoom = Infinity;

  constructor(
    private readonly context: Context,
    private readonly output: Output,
    private readonly options: ExportOptions,
  ) {}

  /** Gives the number of distinct tiles and the archive's size. */
  async run(): Promise<{ stored: number; bytes: number }> {
    const { context, output, options } = this;
    const { pools, config } = context;
    const members = chooseMembers(context, options.sources);
    const [surveys] = await Promise.all([
      Promise.all(
        members.flatMap(({ data }) =>
          'layer' in data ? pools.cut.run('surveyLayer', data.layer) : [],
        ),
      ),
      pools.disk.run('beginArchive', { path: output.temporary, format: output.format }),
    ]);
    const zooms = chooseZooms(members, surveys, options);
    this.sayPlan(members, zooms.minzoom, zooms.maxzoom);

    const estimate = new WorkEstimate(surveys, zooms);
    const areas = options.bbox && areasOf(options.bbox);
    const blocks: Block[] = [];
    for (let zoom = zooms.minzoom; zoom <= zooms.maxzoom; zoom++)
      blocks.push({ zoom, square: WORLD_SQUARE });
    await runPipeline(blocks, {
      concurrency: 2 * (config.workers ?? cpuCount()),
      make: async (block) => {
        const made = await pools.cut.run('exportBlock', {
          ...block,
          areas,
          members: dataAt(block.zoom, members, zooms),
        });
        this.fraction += estimate.shareOf(block);
        for (const square of made.rest) this.fraction -= estimate.shareOf({ ...block, square });
        this.count(made.batch);
        return made;
      },
      write(batches) {
        const transfer = batches.flatMap(({ bytes, runs }) => [bytes.buffer, runs.buffer]);
        return pools.disk.run('addToArchive', batches, undefined, { transfer });
      },
    });

    if (this.tiles === 0) {
      throw new UserError(
        `there is nothing to export: no tile ${options.bbox ? 'within --bbox ' : ''}holds any data`,
      );
    }
    const info = describeExport(
      output.name,
      members,
      { ...zooms, minzoom: this.lowestZoom },
      options.bbox,
    );
    const stored = await pools.disk.run('finishArchive', info);
    this.sayCaveats(zooms.maxzoom);
    return { stored, bytes: output.keep() };
  }

  private count({ zoom, tiles, thinned, largestLayer }: TileBatch): void {
    this.tiles += tiles;
    this.thinned += thinned;
    this.largestLayer = Math.max(this.largestLayer, largestLayer);
    if (tiles > 0) this.lowestZoom = Math.min(this.lowestZoom, zoom);
  }

  private sayPlan(members: Exported[], minzoom: number, maxzoom: number): void {
    const { log } = this.context;
    if (this.options.maxZoom === undefined) {
      log.info(
        { maxzoom },
        `Picked max zoom ${maxzoom} from the data's detail; --max-zoom sets another`,
      );
    }
    const names = members.map(({ source }) => source.name);
    log.info(`Exporting ${names.join(', ')} at zooms ${minzoom} to ${maxzoom}`);
    for (const { source, description } of members) {
      if (description.maxzoom < maxzoom) {
        log.warn(
          `${source.name} has no zoom above ${description.maxzoom}, and is missing from higher ones`,
        );
      } else if (description.minzoom > maxzoom) {
        log.warn(`${source.name} has no zoom below ${description.minzoom}, and is left out`);
      }
    }
  }

  private sayCaveats(maxzoom: number): void {
    const { log, config } = this.context;
    if (this.thinned > 0) {
      log.info(
        `${formatCount(this.thinned, 'tile')} below the top zoom had to be thinned to fit --max-tile-size`,
      );
    }
    if (config.max_tile_size > 0 && this.largestLayer > config.max_tile_size) {
      const size = formatBytes(this.largestLayer);
      log.warn(
        `Zoom ${maxzoom} holds every feature, so a tile takes ${size}; a higher --max-zoom makes it smaller`,
      );
    }
  }
}
