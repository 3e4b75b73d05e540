// A pool thread whose tasks misbehave on request.
import { createRequire } from 'node:module';
import process from 'node:process';
import { threadId } from 'node:worker_threads';
import { UserError } from '../../../dist/workers/common/errors.js';
import { serveTasks } from '../../../dist/workers/threads/runner.js';

const REACHED = 0;
const OPEN = 1;

function waitAt(gate) {
  Atomics.add(gate, REACHED, 1);
  Atomics.wait(gate, OPEN, 0);
}

export default serveTasks({
  echo: (value) => value,
  threadId: () => threadId,
  wasRequired: () => import.meta.filename in createRequire(import.meta.url).cache,
  /** Numbers the calls in the order in which they ran. */
  count: (counter) => Atomics.add(counter, 0, 1),
  countSlowly(counter) {
    Atomics.wait(counter, 1, 0, 60);
    return Atomics.add(counter, 0, 1);
  },
  wait(gate) {
    waitAt(gate);
    return threadId;
  },
  crash(gate) {
    if (gate) waitAt(gate);
    process.exit(1);
  },
  exhaust() {
    const hoard = [];
    for (;;) hoard.push(new Array(10_000).fill(hoard.length));
  },
  spin() {
    for (;;);
  },
  spinUntilDeadline(_, { deadline }) {
    while (globalThis.performance.now() < deadline);
    throw new UserError('Out of time.', 'unavailable');
  },
  refuse() {
    throw new UserError('No such thing.', 'not-found');
  },
  async fail() {
    throw Object.assign(new TypeError('A bug.'), { code: 'E_BUG' });
  },
  reverse(bytes, { transfer }) {
    transfer(bytes.buffer);
    return bytes.reverse();
  },
});
