import { Option, type Command } from 'commander';
import { loadConfig } from '../config/load.js';
import { configSchema, flagOf, settingsOf, type Config } from '../config/schema.js';

/** Gives a command `--config` and the flags of these settings; by default, of all that have one. */
export function addConfigFlags(command: Command, keys?: (keyof Config)[]): Command {
  command.option('--config <file>', 'A YAML file of settings, also those of each source.');
  for (const { key, flag, list, description, default: value } of settingsOf(configSchema)) {
    if (!flag || keys?.includes(key as keyof Config) === false) continue;
    const usage = `${flagOf(key)} <${flag}${list ? '...' : ''}>`;
    command.option(usage, value ? `${description} (default: ${value})` : description);
  }
  return command;
}

/** The settings from a command's flags and inputs, the environment and the file. */
export function configOf(command: Command, inputs: string[]): Promise<Config> {
  const options: Record<string, unknown> = { inputs: inputs.length > 0 ? inputs : undefined };
  for (const key of ['config', ...Object.keys(configSchema.shape)]) {
    options[key] ??= command.getOptionValue(new Option(flagOf(key)).attributeName());
  }
  return loadConfig(options, process.env, ([key]) =>
    key === 'inputs' ? 'an input' : flagOf(String(key)),
  );
}
