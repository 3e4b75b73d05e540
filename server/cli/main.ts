#!/usr/bin/env node
import { Command } from 'commander';
import { UserError } from '../../workers/common/errors.js';
import { redact } from '../redact.js';
import { VERSION } from '../version.js';
import { exportCommand } from './export.js';
import { inspectCommand } from './inspect.js';
import { serveCommand } from './serve.js';

const program = new Command('tilewright')
  .description('Serve your files and PostGIS as vector tiles, with no conversion step.')
  .version(VERSION)
  .addCommand(serveCommand())
  .addCommand(exportCommand())
  .addCommand(inspectCommand());

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  // Other inputs may still be loading, and there is no point in waiting for them.
  process.stderr.write(`tilewright: ${redact(error.message)}\n`, () => process.exit(1));
}
