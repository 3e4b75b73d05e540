import { dirname, isAbsolute, join } from 'node:path';
import type { z } from 'zod';
import { UserError } from '../../workers/common/errors.js';
import { faultOfName } from '../sources/names.js';
import { configSchema, settingsOf, variableOf, type Config, type Options } from './schema.js';
import { sourceSchema } from './source-schema.js';

/** One place that settings come from. */
interface Origin {
  values: Record<string, unknown>;
  /** What the user calls the setting at this path. */
  label(path: readonly PropertyKey[]): string;
}

/** Options beat the environment, which beats the file. `labelOption` names an option in errors. */
export async function loadConfig(
  { config: path, ...options }: Options,
  env: NodeJS.ProcessEnv = process.env,
  labelOption: Origin['label'] = (keys) => keys.join('.'),
): Promise<Config> {
  path ??= env[variableOf('config')] || undefined;
  const file = path === undefined ? undefined : await fromFile(path, env);
  const origins = [{ values: options, label: labelOption }, ...fromEnvironment(env)];
  if (file) origins.push(file);

  const values: Record<string, unknown> = {};
  const originOf = new Map<PropertyKey, Origin>();
  for (const origin of origins.toReversed()) {
    for (const [key, value] of Object.entries(origin.values)) {
      if (value === undefined) continue;
      values[key] = value;
      originOf.set(key, origin);
    }
  }
  const refusal = (keys: readonly PropertyKey[], message: string): UserError =>
    new UserError(`${(originOf.get(keys[0]) ?? origins[0]).label(keys)}: ${message}`);

  const { data: config, error } = configSchema.safeParse(values);
  if (error) throw refusal(...explain(error.issues));
  for (const name of Object.keys(config.sources)) {
    const fault = faultOfName(name);
    if (fault) throw refusal(['sources', name], fault);
  }
  if (path !== undefined) anchorPaths(config, dirname(path), (key) => originOf.get(key) === file);
  return config;
}

async function fromFile(path: string, env: NodeJS.ProcessEnv): Promise<Origin> {
  const { readConfigFile } = await import('./file.js');
  const file = await readConfigFile(path, env);
  return { values: file.values, label: (keys) => `${file.placeOf(keys)}: ${keys.join('.')}` };
}

function fromEnvironment(env: NodeJS.ProcessEnv): Origin[] {
  const values: Record<string, unknown> = {};
  for (const { key, list } of settingsOf(configSchema)) {
    const value = env[variableOf(key)];
    if (!value || key === 'sources') continue;
    // Kubernetes sets this in every pod beside a Service named tilewright.
    if (key === 'port' && value.startsWith('tcp://')) continue;
    values[key] = list ? value.split(',').map((item) => item.trim()) : value;
  }
  return [
    { values, label: ([key]) => variableOf(String(key)) },
    { values: { port: env.PORT || undefined }, label: () => 'PORT' },
  ];
}

function explain(issues: z.core.$ZodIssue[]): [path: PropertyKey[], message: string] {
  // A misspelt key explains the other complaints, so it goes first.
  const unknown = issues.find((issue) => issue.code === 'unrecognized_keys');
  if (!unknown) return [issues[0].path, issues[0].message];
  const [key] = unknown.keys;
  const known = Object.keys((unknown.path.length > 0 ? sourceSchema : configSchema).shape);
  const letters = (name: string): string => name.toLowerCase().replace(/[_-]|s$/g, '');
  const meant = known.find((name) => letters(name) === letters(key));
  const mend = meant ? `did you mean ${meant}?` : `the keys are ${known.join(', ')}`;
  return [[...unknown.path, key], `unknown key; ${mend}`];
}

/** Makes the paths that a configuration file gave relative to its folder. */
function anchorPaths(config: Config, folder: string, isFromFile: (key: string) => boolean): void {
  const anchor = (path: string): string =>
    isAbsolute(path) || path.includes('://') ? path : join(folder, path);
  if (isFromFile('inputs')) config.inputs = config.inputs.map(anchor);
  if (isFromFile('state')) config.state = anchor(config.state);
  if (!isFromFile('sources')) return;
  for (const source of Object.values(config.sources)) source.input &&= anchor(source.input);
}
