import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { inChild } from '../harness/child.js';
import type { RunningServer } from '../harness/server.js';
import { median } from '../harness/statistics.js';
import { atRate, Client, type Answer } from './client.js';

const PROBES_PER_SECOND = 20;
const HEAD_START_MS = 2000;

export interface Vitals {
  at: number;
  threads: number;
  megabytes: number;
}

export interface Watched {
  health: Answer[];
  vitals: Vitals[];
}

interface Watch {
  url: string;
  pid: number;
  startedAt: number;
  seconds: number;
}

/**
 * Probes a server from a process of its own, where the load generator cannot delay the probes.
 * Resolves at `startedAt`, when the load should begin.
 */
export async function watch(
  { url, pid }: RunningServer,
  seconds: number,
): Promise<{ startedAt: number; watching: Promise<Watched> }> {
  const startedAt = Date.now() + HEAD_START_MS;
  const watching = inChild<typeof probe>(new URL(import.meta.url), {
    url,
    pid,
    startedAt,
    seconds,
  });
  await sleep(HEAD_START_MS);
  return { startedAt, watching };
}

export default async function probe({ url, pid, startedAt, seconds }: Watch): Promise<Watched> {
  const client = new Client(url, startedAt);
  const vitals: Vitals[] = [];
  await client.get('/health');
  // The first probe mostly timed this process's own start.
  client.answers.length = 0;
  await sleep(Math.max(0, startedAt - Date.now()));
  const sampler = setInterval(() => vitals.push({ at: client.seconds, ...vitalsOf(pid) }), 500);
  await atRate(PROBES_PER_SECOND, seconds - client.seconds, () => client.get('/health'));
  clearInterval(sampler);
  client.close();
  return { health: client.answers, vitals: vitals.filter(({ at }) => at <= seconds) };
}

/** As the operating system counts them. Linux only. */
export function vitalsOf(pid: number): Omit<Vitals, 'at'> {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const field = (name: string): number => Number(new RegExp(`${name}:\\s*(\\d+)`).exec(status)![1]);
  return { threads: field('Threads'), megabytes: (field('VmRSS') * 1024) / 1e6 };
}

export function between<T extends { at: number }>(samples: T[], from: number, to: number): T[] {
  return samples.filter(({ at }) => at >= from && at < to);
}

/** The server's metrics, by name with labels. */
export async function readMetrics(url: string): Promise<Map<string, number>> {
  const text = await (await fetch(`${url}/_/metrics`)).text();
  const samples = [...text.matchAll(/^([^#].*) (\S+)$/gm)];
  return new Map(samples.map(([, name, value]) => [name, Number(value)]));
}

/** The upper bound of the bucket that holds the 99th percentile between two readings. */
export function loopDelayP99Ms(before: Map<string, number>, after: Map<string, number>): number {
  const name = 'tilewright_event_loop_delay_seconds';
  const growth = (key: string): number => after.get(key)! - before.get(key)!;
  const bucket = [...after.keys()]
    .filter((key) => key.startsWith(`${name}_bucket`))
    .find((key) => growth(key) >= growth(`${name}_count`) * 0.99)!;
  return Number(/le="(.*)"/.exec(bucket)![1].replace('Inf', 'Infinity')) * 1000;
}

/** In percent, from the median of the first third of the samples to that of the last third. */
export function memoryGrowth(vitals: Pick<Vitals, 'megabytes'>[]): number {
  const sizes = vitals.map(({ megabytes }) => megabytes);
  const third = Math.ceil(sizes.length / 3);
  return (median(sizes.slice(-third)) / median(sizes.slice(0, third)) - 1) * 100;
}
