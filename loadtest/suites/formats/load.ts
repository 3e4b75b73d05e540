import { loadFile } from '../../../dist/workers/load/file.js';

export interface Load {
  ms: number;
  cpuMs: number;
  /** By how much the peak resident size grew. */
  megabytes: number;
  features: number;
}

/** Loads a file as a fresh loader thread would, importing the format's library on the way. */
export default async function load(input: string): Promise<Load> {
  const [start, cpu, resident] = [performance.now(), process.cpuUsage(), process.memoryUsage.rss()];
  const { summary } = await loadFile({ input, build: {} });
  const { user, system } = process.cpuUsage(cpu);
  return {
    ms: performance.now() - start,
    cpuMs: (user + system) / 1000,
    megabytes: (process.resourceUsage().maxRSS * 1024 - resident) / 1e6,
    features: summary.featureCount,
  };
}
