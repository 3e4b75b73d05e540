import { writeFile } from 'node:fs/promises';
import { Session } from 'node:inspector/promises';
import { basename } from 'node:path';
import { Report } from './report.js';

const SAMPLING_MICROSECONDS = 200;
const FUNCTIONS_SHOWN = 25;

/** Profiles `work` alone, saves the profile for Chrome's DevTools, and prints the top of it. */
export async function profile(file: string, work: () => Promise<unknown>): Promise<void> {
  const session = new Session();
  session.connect();
  await session.post('Profiler.enable');
  await session.post('Profiler.setSamplingInterval', { interval: SAMPLING_MICROSECONDS });
  await session.post('Profiler.start');
  await work();
  const { profile } = await session.post('Profiler.stop');
  session.disconnect();
  await writeFile(file, JSON.stringify(profile));

  const shares = new Map<string, number>();
  for (const { callFrame, hitCount = 0 } of profile.nodes) {
    const name = `${callFrame.functionName} ${basename(callFrame.url)}:${callFrame.lineNumber + 1}`;
    shares.set(name, (shares.get(name) ?? 0) + hitCount / (profile.samples?.length ?? 1));
  }
  const rows = [...shares]
    .sort(([, a], [, b]) => b - a)
    .slice(0, FUNCTIONS_SHOWN)
    .map(([name, share]) => ({ function: name, 'self %': share * 100 }));
  new Report().table(file, rows);
}
