import type { Bench } from '../../harness/suite.js';
import { state } from './state.js';
import { tiles } from './tiles.js';

export default async function postgis(bench: Bench): Promise<void> {
  if (bench.wants('tiles')) await tiles(bench);
  if (bench.wants('state')) await state(bench);
}
