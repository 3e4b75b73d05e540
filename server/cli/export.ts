import { constants } from 'node:os';
import { Command, InvalidArgumentError } from 'commander';
import { UserError } from '../../workers/common/errors.js';
import { MAX_EXPORT_ZOOM } from '../../workers/common/export.js';
import type { Config } from '../config/schema.js';
import type { Export, ExportOptions } from '../export/index.js';
import { formatBytes, formatCount, formatTime, formatWhole } from '../format.js';
import { addConfigFlags, configOf } from './options.js';
import { type Bar, loadsBar, showBar } from './progress-bar.js';

/** With no terminal to draw a bar on, progress is logged this often. */
const LOG_EVERY_MS = 10_000;
/** No client is waiting, so no task is late. */
const NO_LIMIT_MS = 86_400_000;

interface Flags extends Omit<ExportOptions, 'bbox' | 'sources'> {
  only?: string[];
  output: string;
  bbox?: string;
  force?: boolean;
}

export function exportCommand(): Command {
  const command = new Command('export')
    .description('Write sources, each as a layer, to a PMTiles or MBTiles archive.')
    .argument('[inputs...]', 'Files, folders, archives, http(s) URLs and postgresql:// URLs.')
    .requiredOption('-o, --output <file>', 'The archive to write: a .pmtiles or .mbtiles file.')
    .option('--min-zoom <zoom>', 'The lowest zoom. (default: 0)', parseZoom)
    .option(
      '--max-zoom <zoom>',
      "The highest zoom; by default one that fits the data's detail.",
      parseZoom,
    )
    .option('--bbox <W,S,E,N>', 'Only the tiles that overlap this box, in degrees.')
    .option('--only <a,b>', 'Only these sources, in this order.', (text) => text.split(','))
    .option('-f, --force', 'Replace the archive if it exists.');
  const keys: (keyof Config)[] = [
    'workers',
    'max_tile_size',
    'crs',
    'encoding',
    'schemas',
    'state',
    'log_level',
  ];
  return addConfigFlags(command, keys).action(async (inputs: string[], flags: Flags) => {
    await exportArchive(await configOf(command, inputs), flags);
  });
}

function parseZoom(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_EXPORT_ZOOM) return Number(text);
  throw new InvalidArgumentError(`Expected a whole number from 0 to ${MAX_EXPORT_ZOOM}.`);
}

async function exportArchive(config: Config, flags: Flags): Promise<void> {
  const { minZoom, maxZoom, only: sources } = flags;
  if (minZoom! > maxZoom!) throw new UserError('--min-zoom is above --max-zoom');
  const [{ Engine }, { createLog }, { Export }, { Output }, { parseBbox }] = await Promise.all([
    import('../engine.js'),
    import('../log.js'),
    import('../export/index.js'),
    import('../export/output.js'),
    import('../http/feature-query.js'),
  ]);
  const bbox = flags.bbox === undefined ? undefined : parseBbox(flags.bbox);
  const output = new Output(flags.output, flags.force ?? false);
  process.on('exit', () => output.discard());
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }

  const log = await createLog(config);
  const limits = { cut_timeout: NO_LIMIT_MS, max_wait: NO_LIMIT_MS, max_queue: Infinity };
  const engine = new Engine({ ...config, ...limits }, log, { follow: false, output: output.path });
  const { context } = engine;
  context.pools.cut.warm();
  await engine.ready.finally(showBar(() => loadsBar(context)));

  const job = new Export(context, output, { minZoom, maxZoom, sources, bbox });
  const began = performance.now();
  const logProgress = (): void => {
    const { fraction, label } = barOf(job, began);
    if (!process.stderr.isTTY) log.info({ fraction }, `${Math.floor(fraction * 100)}%: ${label}`);
  };
  const timer = setInterval(logProgress, LOG_EVERY_MS).unref();
  const { stored, bytes } = await job.run().finally(showBar(() => barOf(job, began)));
  clearInterval(timer);

  const { tiles } = job;
  const counts = `${formatCount(tiles, 'tile')} (${formatWhole(stored)} distinct)`;
  log.info(
    { tiles, stored, bytes },
    `Wrote ${output.path}: ${counts}, ${formatBytes(bytes)}, ${formatTime(performance.now())}`,
  );
  await engine.close();
}

function barOf({ fraction, tiles }: Export, began: number): Bar {
  const leftMs = ((performance.now() - began) * (1 - fraction)) / fraction;
  const left = fraction > 0.01 ? `, about ${formatTime(Math.max(leftMs, 1000))} left` : '';
  return { fraction, label: formatCount(tiles, 'tile') + left };
}
