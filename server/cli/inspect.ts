import { Command } from 'commander';
import { archiveKindOf } from '../../workers/common/archive.js';
import { displayName } from '../../workers/common/formats.js';
import type { ReadOptions, Report } from './inspect-text.js';
import { addConfigFlags, configOf } from './options.js';

const TILE_ENDING = /\.(mvt|pbf)(\.gz)?$/i;
const TILE_ADDRESS = /[/\\]\d+[/\\]\d+[/\\]\d+$/;

interface Flags {
  json?: boolean;
  table?: string;
  x?: string;
  y?: string;
  geometry?: string;
}

export function inspectCommand(): Command {
  const command = new Command('inspect')
    .description(
      'Show the layers and fields of a data file or an archive, or what takes the bytes of a tile.',
    )
    .argument('<input>', 'A data file, an archive or a tile, as a path or an http(s) URL.')
    .option('--json', 'Print JSON in place of text.')
    .option('--table <name>', 'Only this layer of a file that has several.')
    .option('--x <column>', 'The column of longitudes or eastings in a table.')
    .option('--y <column>', 'The column of latitudes or northings in a table.')
    .option('--geometry <column>', 'The column of geometry in a table.');
  return addConfigFlags(command, ['crs', 'encoding']).action(
    async (input: string, flags: Flags) => {
      const { crs, encoding } = await configOf(command, [input]);
      const { json, table, x, y, geometry } = flags;
      const report = await inspect(input, { crs, encoding, table, x, y, geometry });
      const { describeReport } = await import('./inspect-text.js');
      const text = json
        ? JSON.stringify(report, null, 2)
        : describeReport(displayName(input), report);
      process.stdout.write(`${text}\n`);
    },
  );
}

async function inspect(input: string, options: ReadOptions): Promise<Report> {
  const { createPools } = await import('../pools/index.js');
  const pools = createPools();
  try {
    if (archiveKindOf(input)) return await pools.load.run('inspectArchive', { input });
    if (isTile(input)) return await pools.load.run('inspectTile', { input });
    return await pools.load.run('inspectData', { input, ...options });
  } finally {
    await pools.close();
  }
}

function isTile(input: string): boolean {
  const path = displayName(input);
  return TILE_ENDING.test(path) || TILE_ADDRESS.test(path);
}
