import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { cpuCount } from '../../../server/pools/cpus.js';

vi.mock('node:os', async (original) => ({ ...(await original()), availableParallelism: () => 8 }));

it.each([
  [{}, 8],
  [{ 'cpu.max': 'max 100000\n' }, 8],
  [{ 'cpu.max': '50000 100000\n' }, 1],
  [{ 'cpu.max': '250000 100000\n' }, 3],
  [{ 'cpu.max': '6400000 100000\n' }, 8],
  [{ 'cpu/cpu.cfs_quota_us': '200000\n', 'cpu/cpu.cfs_period_us': '100000\n' }, 2],
  [{ 'cpu/cpu.cfs_quota_us': '-1\n', 'cpu/cpu.cfs_period_us': '100000\n' }, 8],
])('of eight CPUs, the quota %j leaves %i', (files, count) => {
  const root = mkdtempSync(join(tmpdir(), 'cgroup-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(join(root, 'cpu'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(root, name), text);
  expect(cpuCount(root)).toBe(count);
});
