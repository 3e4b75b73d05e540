/** Every setting. Flags, variables, the file, the library's options and the manual come from here. */
import { z } from 'zod';
import { DEFAULT_QUEUE_LIMITS } from '../pools/queue.js';
import { sourceSchema } from './source-schema.js';
import {
  duration,
  integer,
  listOf,
  origin,
  proxyAddress,
  publicUrl,
  size,
  text,
  token,
} from './values.js';

const timeLimit = duration.refine((ms) => ms > 0 && ms <= 864e5, 'expected a time from 1ms to 1d');

/** A setting with a `flag`, which names the flag's value, can be given on the command line. */
export const configSchema = z.strictObject({
  inputs: listOf(z.string().min(1, 'must not be empty'))
    .prefault([])
    .meta({ list: true })
    .describe('Files, folders, http(s) URLs and postgresql:// URLs to publish.'),
  host: text.prefault('127.0.0.1').meta({ flag: 'address', description: 'Where to listen.' }),
  port: integer(0, 65535)
    .prefault(3000)
    .meta({ flag: 'number', description: 'The port to listen on; 0 picks a free one.' }),
  workers: integer(1, 1024)
    .optional()
    .meta({ flag: 'count', description: 'Threads that cut tiles; by default one a CPU.' }),
  cache_size: size
    .prefault('256MB')
    .meta({ flag: 'size', description: 'Memory for the tile cache; 0 turns it off.' }),
  max_tile_size: size.prefault('1MB').meta({
    flag: 'size',
    description: 'The budget of a layer in a tile, before compression; 0 turns it off.',
  }),
  crs: text
    .optional()
    .meta({ flag: 'code', description: 'The CRS of inputs that do not state theirs.' }),
  encoding: text.optional().meta({
    flag: 'name',
    description: 'The text encoding of inputs that do not state theirs; by default UTF-8.',
  }),
  state: text.prefault('./tilewright-state').meta({
    flag: 'place',
    description: 'The folder, or the postgresql:// URL, where live layers are kept.',
  }),
  max_body_size: size
    .refine((bytes) => bytes > 0 && bytes <= 2 ** 28, 'expected a size from 1 byte to 256MB')
    .prefault('64MB')
    .meta({ flag: 'size', description: 'The largest body of a write, once unpacked.' }),
  schemas: listOf(z.string().min(1, 'must not be empty')).optional().meta({
    flag: 'name',
    list: true,
    description: 'The schemas in which a database is searched for sources; by default all.',
  }),
  pool_size: integer(1, 1000)
    .prefault(8)
    .meta({ flag: 'count', description: 'Connections to each PostGIS database.' }),
  ttl: duration.prefault('1500ms').meta({
    flag: 'time',
    description: 'How long tiles from PostGIS are cached, unless their source says otherwise.',
  }),
  public_url: publicUrl
    .optional()
    .meta({ flag: 'url', description: 'The address that clients see, path prefix included.' }),
  trust_proxy: listOf(proxyAddress).optional().meta({
    flag: 'address',
    list: true,
    description: 'The proxies whose X-Forwarded headers count; by default none.',
  }),
  cors: listOf(origin).optional().meta({
    flag: 'origin',
    list: true,
    description: 'The origins whose pages may read from us, or * for all; by default loopback.',
  }),
  max_queue: integer(1, 1_000_000).prefault(DEFAULT_QUEUE_LIMITS.maxLength).meta({
    flag: 'count',
    description: 'How many requests may wait for a worker; the rest get 503.',
  }),
  max_wait: timeLimit.prefault(`${DEFAULT_QUEUE_LIMITS.maxWaitMs / 1000}s`).meta({
    flag: 'time',
    description: 'How long a request may wait for a worker before it gets 503.',
  }),
  cut_timeout: timeLimit
    .prefault('10s')
    .meta({ flag: 'time', description: 'How long one tile or query may take.' }),
  shutdown_delay: duration.prefault('0s').meta({
    flag: 'time',
    description: 'How long to go on serving after SIGTERM, while a load balancer notices.',
  }),
  log_level: z
    .enum(['debug', 'info', 'warn', 'error', 'silent'], {
      error: 'expected debug, info, warn, error or silent',
    })
    .prefault('info')
    .meta({ flag: 'level', description: 'One of debug, info, warn, error and silent.' }),
  read_token: token.optional().describe('If set, reads need this bearer token.'),
  write_token: token.optional().describe('Writes need this bearer token; unset, they are refused.'),
  sources: z
    .record(z.string(), sourceSchema, { error: 'expected names, each with its settings' })
    .prefault({})
    .describe('Sources by name, each with settings of its own.'),
});

export type Config = z.output<typeof configSchema>;

/** The keys of the configuration file, and `config` to name such a file. */
export type Options = z.input<typeof configSchema> & { config?: string };

export interface Setting {
  key: string;
  description: string;
  /** As a user would write it. */
  default?: string;
  /** What the flag's value is called, if there is a flag. */
  flag?: string;
  list?: boolean;
}

export function settingsOf(schema: z.ZodObject): Setting[] {
  return Object.entries<z.ZodType>(schema.shape).map(([key, type]) => {
    const value = type instanceof z.ZodPrefault ? type.def.defaultValue : undefined;
    const printable = ['string', 'number', 'boolean'].includes(typeof value);
    return { key, description: '', ...type.meta(), default: printable ? String(value) : undefined };
  });
}

export const flagOf = (key: string): string => `--${key.replaceAll('_', '-')}`;

export const variableOf = (key: string): string => `TILEWRIGHT_${key.toUpperCase()}`;
