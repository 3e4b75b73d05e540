import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';

/** The CPUs that this process can keep busy. Node 20 does not count a container's quota. */
export function cpuCount(cgroupRoot = '/sys/fs/cgroup'): number {
  const read = (file: string): string => {
    try {
      return readFileSync(join(cgroupRoot, file), 'utf8');
    } catch {
      return '';
    }
  };
  // Control groups v2, then v1. No quota reads as "max" or -1.
  const text =
    read('cpu.max') || `${read('cpu/cpu.cfs_quota_us')} ${read('cpu/cpu.cfs_period_us')}`;
  const [quota, period] = text.trim().split(/\s+/).map(Number);
  const allowed = quota > 0 && period > 0 ? Math.ceil(quota / period) : Infinity;
  return Math.min(availableParallelism(), allowed);
}
