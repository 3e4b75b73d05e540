import { Command, InvalidArgumentError } from 'commander';
import { describeMachine, Report } from '../harness/report.js';
import { k6 } from './k6.js';
import { overload } from './overload.js';
import { ramp } from './ramp.js';
import { soak } from './soak.js';

const MAX_SECONDS = 3600;
const MAX_USERS = 5000;

const program = new Command('npm run stress --');

function upTo(limit: number): (text: string) => number {
  return (text) => {
    if (Number(text) >= 1 && Number(text) <= limit) return Number(text);
    throw new InvalidArgumentError(`Give a number from 1 to ${limit}.`);
  };
}

function experiment<Options>(
  name: string,
  seconds: number,
  run: (options: Options, report: Report) => Promise<void>,
): Command {
  return program
    .command(name)
    .option('--seconds <n>', 'how long the load lasts', upTo(MAX_SECONDS), seconds)
    .action(async (options: Options) => {
      const report = new Report();
      console.log(describeMachine());
      await run(options, report);
      if (!report.printTargets()) process.exitCode = 1;
    });
}

experiment('ramp', 45, ramp)
  .description('heavy uncached tiles, against the same cut on the request thread')
  .option('--users <n>', 'users at the top of the ramp', upTo(MAX_USERS), 500)
  .option('--chart <file>', 'where to draw the chart, in place of docs/images/ramp.svg');
experiment('overload', 120, overload).description('three times the load that can be served');
experiment('soak', 600, soak)
  .description('new tiles, abandoned requests and reloads, to see that memory stays flat')
  .option('--cache-mb <n>', 'size of the tile cache', upTo(4096), 256);
experiment('k6', 60, k6)
  .description('a k6 script, against a server with the sample data')
  .option('--script <name>', 'browse or spike', 'browse')
  .option('--users <n>', 'users at the peak', upTo(MAX_USERS), 500)
  .option('--url <url>', 'use this server of yours instead of starting one');

await program.parseAsync();
