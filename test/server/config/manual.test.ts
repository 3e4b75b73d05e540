import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { describe, expect, it } from 'vitest';
import { loadConfig } from '../../../server/config/load.js';
import { configSchema, flagOf, settingsOf } from '../../../server/config/schema.js';
import { sourceSchema } from '../../../server/config/source-schema.js';
import { makeFolder } from '../../support/server.js';

const PAGE = join(import.meta.dirname, '../../../docs/configuration.md');
const page = readFileSync(PAGE, 'utf8');
const settings = settingsOf(configSchema);
const sourceSettings = settingsOf(sourceSchema);

const code = (text?: string) => (text ? `\`${text}\`` : '');

function withTable(text: string, marker: string, headings: string[], rows: string[][]) {
  const lines = [headings, headings.map(() => '-'), ...rows].map((row) => `| ${row.join(' | ')} |`);
  const [start, end] = [`<!-- ${marker} -->`, '<!-- end -->'];
  const from = text.indexOf(start);
  expect(from).toBeGreaterThan(0);
  const table = [start, lines.join('\n'), ''].join('\n\n');
  return text.slice(0, from) + table + text.slice(text.indexOf(end, from));
}

describe('docs/configuration.md', () => {
  it('has the tables that the schema gives (--update writes them)', async () => {
    let text = withTable(
      page,
      'settings',
      ['key', 'flag', 'default', 'meaning'],
      settings.map(({ key, flag, default: value, description }) => [
        code(key),
        code(flag && flagOf(key)),
        code(value),
        description,
      ]),
    );
    text = withTable(
      text,
      'source settings',
      ['key', 'default', 'meaning'],
      sourceSettings.map(({ key, default: value, description }) => [
        code(key),
        code(value),
        description,
      ]),
    );
    const options = { ...(await resolveConfig(PAGE)), filepath: PAGE };
    await expect(await format(text, options)).toMatchFileSnapshot(PAGE);
  });

  it('has a meaning for every key', () => {
    expect([...settings, ...sourceSettings].filter(({ description }) => !description)).toEqual([]);
  });

  it('has an example that is valid', async () => {
    const folder = makeFolder({ 'c.yaml': /```yaml\n(.*?)```/s.exec(page)![1] });
    const env = { DATABASE_URL: 'postgresql://localhost/gis' };
    const { sources } = await loadConfig({ config: join(folder, 'c.yaml') }, env);
    expect(sources.roads.input).toBe(env.DATABASE_URL);
  });
});
