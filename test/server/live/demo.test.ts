import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../../support/server.js';

test('the demo moves thousands of vehicles over the sample data, and stops cleanly', async () => {
  const demo = spawn(process.execPath, ['data/demo-live.js'], { env: { PORT: '0' } });
  onTestFinished(() => void demo.kill());
  const [url] = /http:\S+/.exec(String(await once(demo.stdout, 'data')))!;
  const json = async (path: string) => (await fetch(url + path)).json();

  expect((await json('catalog')).tiles).toHaveProperty('cities');
  await eventually(async () => expect((await json('vehicles/stats')).featureCount).toBe(4000));
  const { features } = await json('vehicles/features');
  await eventually(async () =>
    expect((await json('vehicles/features')).features).not.toEqual(features),
  );
  demo.kill('SIGINT');
  expect(await once(demo, 'exit')).toEqual([0, null]);
});
