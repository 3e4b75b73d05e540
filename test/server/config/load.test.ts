import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadConfig } from '../../../server/config/load.js';
import { makeFolder } from '../../support/server.js';

const fileOf = (yaml: string) => join(makeFolder({ 'c.yaml': yaml }), 'c.yaml');
const fromYaml = (yaml: string, env = {}) => loadConfig({ config: fileOf(yaml) }, env);

describe('the configuration', () => {
  it('is private and publishes nothing by default', async () => {
    const config = await loadConfig({}, { DATABASE_URL: 'postgresql://localhost/db' });
    expect(config).toMatchObject({ host: '127.0.0.1', port: 3000, inputs: [], sources: {} });
    expect(config).toMatchObject({ cache_size: 256e6, max_tile_size: 1e6 });
  });

  it('prefers an option to the environment, and that to the file', async () => {
    const config = fileOf('port: 1\nworkers: 1\nhost: file');
    const env = { TILEWRIGHT_PORT: '2', TILEWRIGHT_WORKERS: '2', PORT: '9' };
    expect(await loadConfig({ config, workers: 3 }, env)).toMatchObject({
      workers: 3,
      port: 2,
      host: 'file',
    });
  });

  it('refuses a file that is not UTF-8, whose filters would be garbled', async () => {
    const yaml = `sources: { a: { input: a.csv, filter: "use <> 'Militär'" } }`;
    const config = join(makeFolder({ 'c.yaml': Buffer.from(yaml, 'latin1') }), 'c.yaml');
    await expect(loadConfig({ config }, {})).rejects.toThrow(/c\.yaml: .*not valid UTF-8/);
  });

  it('starts beside a Kubernetes Service named tilewright', async () => {
    const env = { TILEWRIGHT_PORT: 'tcp://10.0.0.7:80', TILEWRIGHT_SERVICE_HOST: '10.0.0.7' };
    expect((await loadConfig({}, env)).port).toBe(3000);
    expect((await loadConfig({}, { ...env, PORT: '8080' })).port).toBe(8080);
  });

  it('takes lists and the file from the environment, and an empty variable for none', async () => {
    const config = await loadConfig(
      {},
      {
        TILEWRIGHT_CORS: 'https://A.example.org/, https://*.example.com:443',
        TILEWRIGHT_CONFIG: fileOf('workers: 5'),
        TILEWRIGHT_PUBLIC_URL: '',
      },
    );
    expect(config.cors).toEqual(['https://a.example.org', 'https://*.example.com']);
    expect(config.workers).toBe(5);
    expect(config.public_url).toBeUndefined();
  });

  it.each([
    ['0', 0],
    ['1500', 1500],
    ['1.5 gb', 1.5e9],
    ['64MiB', 64 * 2 ** 20],
  ])('reads the size %s', async (cache_size, bytes) => {
    expect((await loadConfig({ cache_size }, {})).cache_size).toBe(bytes);
  });

  it("finds a file's paths from its folder, and an option's from the working folder", async () => {
    const config = fileOf(`
      inputs: [./data, /srv/maps, 'https://example.org/a.csv']
      state: kept
      sources: { trees: { input: ../trees.csv } }`);
    const beside = (path: string) => join(config, '..', path);
    expect(await loadConfig({ config }, {})).toMatchObject({
      inputs: [beside('data'), '/srv/maps', 'https://example.org/a.csv'],
      state: beside('kept'),
      sources: { trees: { input: beside('../trees.csv') } },
    });
    expect((await loadConfig({ config, inputs: ['mine'] }, {})).inputs).toEqual(['mine']);
  });

  it('expands variables as values, never as YAML', async () => {
    const config = await fromYaml(
      'port: ${P}\nworkers: ${W:-3}\nsources: { a: { live: true, attribution: "${A} $${A}" } }',
      { P: '81', A: 'x" }, b: { live: true' },
    );
    expect(config).toMatchObject({ port: 81, workers: 3 });
    expect(Object.keys(config.sources)).toEqual(['a']);
    expect(config.sources.a.attribution).toBe('x" }, b: { live: true ${A}');
  });

  it('fills in the settings of a source', async () => {
    const { sources } = await fromYaml('\uFEFFsources:\r\n  v: { live: true, expire_after: 10m }');
    expect(sources.v).toMatchObject({ maxzoom: 22, cluster_maxzoom: 14, expire_after: 600_000 });
  });

  it.each([
    [
      'port: 1\ncache-size: 1MB',
      /c\.yaml, line 2: cache-size: unknown key; did you mean cache_size/,
    ],
    ['sources:\n  a:\n    inptu: a.csv', /line 3: sources\.a\.inptu: unknown key; the keys are/],
    ['cache_size: lots', /line 1: cache_size: expected a size such as .*, not "lots"/],
    ['port: 70000', /port: expected a whole number from 0 to 65535/],
    ['port: ${NOPE}', /line 1: the variable NOPE is not set/],
    ['read_token: ${NOPE:-}', /read_token: expected/],
    ['inputs: [a\nport: 1', /line 2: not valid YAML/],
    ['- a.csv', /expected keys with values/],
    ['sources:\n  a: { live: true }\n  a: { live: true }', /line 3: .*unique/],
    ['sources: { catalog: { live: true } }', /"catalog" is reserved/],
    ['sources: { "a,b": { live: true } }', /a comma/],
    ['sources: { a: {} }', /sources\.a: needs exactly one of input, live and combine/],
    ['sources: { a: { live: true, minzoom: 5, maxzoom: 4 } }', /minzoom is above maxzoom/],
    ['sources: { a: { live: true, filter: "a =" } }', /sources\.a: in the filter at character/],
    ['sources: { a: { input: a.csv, filter: } }', /sources\.a\.filter: expected text/],
    ['sources: { a: { live: true, fields: [a], tile_fields: [b] } }', /"b", which is not in/],
    ['cors: [example.org]', /cors\.0: expected \* or an origin/],
    ['trust_proxy: [nginx]', /expected an IP address/],
    ['public_url: maps.example.org', /public_url: expected an address/],
  ])('refuses %j in one line that names the place', async (yaml, message) => {
    const error = await fromYaml(yaml).catch((error) => error);
    expect(error.name).toBe('UserError');
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain('\n');
  });

  it('names the variable that holds a bad value, and never repeats a token', async () => {
    await expect(loadConfig({}, { TILEWRIGHT_WORKERS: '0' })).rejects.toThrow(
      /^TILEWRIGHT_WORKERS: expected/,
    );
    await expect(loadConfig({}, { TILEWRIGHT_READ_TOKEN: 'two words' })).rejects.toThrow(
      /^TILEWRIGHT_READ_TOKEN: (?!.*two)/,
    );
  });
});
