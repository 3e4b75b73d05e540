import { readFileSync } from 'node:fs';

/** Milliseconds to read a file and `JSON.parse` it. */
export default function parse(file: string): number {
  const start = performance.now();
  JSON.parse(readFileSync(file, 'utf8'));
  return performance.now() - start;
}
