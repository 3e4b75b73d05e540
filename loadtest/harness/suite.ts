import type { DataSet } from '../data-sets/index.js';
import type { Report } from './report.js';

/** What the command line asks of a suite, and where its results go. */
export interface Bench {
  sets: DataSet[];
  quick: boolean;
  cpuProf: boolean;
  /** How long a soak lasts, if not as long as it would by itself. */
  seconds?: number;
  /** The top zoom of every export, if not each set's own. */
  maxZoom?: number;
  /** The ending of exported archives. */
  format: string;
  /** Whether `--only` admits this contender or part of the suite. */
  wants(part: string): boolean;
  report: Report;
}

export type Suite = (bench: Bench) => Promise<void>;
