import { Command, Option } from 'commander';
import { DATA_SETS, DEFAULT_SETS } from './data-sets/index.js';
import { describeMachine, Report } from './harness/report.js';
import { SOAKS, SUITES } from './suites/index.js';

const list = (text: string): string[] => text.split(',');

const command = new Command('npm run bench --')
  .argument(
    '[suites...]',
    `any of ${Object.keys(SUITES).join(', ')} (default: all), or ${Object.keys(SOAKS).join(', ')}`,
  )
  .addOption(new Option('--sets <names>', 'data sets, separated by commas').argParser(list))
  .addOption(new Option('--only <names>', 'contenders or parts of a suite').argParser(list))
  .option('--quick', 'a small run that shows the suite works; its figures are rough', false)
  .addOption(new Option('--seconds <count>', 'how long a soak lasts').argParser(Number))
  .addOption(new Option('--max-zoom <zoom>', 'the top zoom of exports').argParser(Number))
  .addOption(
    new Option('--format <ending>', 'what exports write')
      .choices(['pmtiles', 'mbtiles'])
      .default('pmtiles'),
  )
  .option('--cpu-prof', 'profile the timed loop of the cut suite', false)
  .parse();

function pick<T>(kind: string, table: Record<string, T>, names?: string[]): [string, T][] {
  if (!names?.length) return Object.entries(table);
  return names.map((name) => {
    if (Object.hasOwn(table, name)) return [name, table[name]];
    return command.error(`There is no ${kind} "${name}". Use ${Object.keys(table).join(', ')}.`);
  });
}

const options = command.opts<{
  sets?: string[];
  only?: string[];
  quick: boolean;
  cpuProf: boolean;
  seconds?: number;
  maxZoom?: number;
  format: string;
}>();
const suites = pick('suite', command.args.length ? { ...SUITES, ...SOAKS } : SUITES, command.args);
const sets = pick('data set', DATA_SETS, options.sets ?? DEFAULT_SETS).map(([, set]) => set);
const report = new Report();

console.log(describeMachine());
for (const [name, importSuite] of suites) {
  console.log(`\n## ${name}${options.quick ? ' (quick size)' : ''}`);
  try {
    const { default: run } = await importSuite();
    await run({
      sets,
      quick: options.quick,
      cpuProf: options.cpuProf,
      seconds: options.seconds,
      maxZoom: options.maxZoom,
      format: options.format,
      wants: (part) => options.only?.includes(part) ?? true,
      report,
    });
  } catch (error) {
    // The other suites' figures are still worth having.
    console.error(error);
    process.exitCode = 1;
  }
}
if (!report.printTargets()) process.exitCode = 1;
