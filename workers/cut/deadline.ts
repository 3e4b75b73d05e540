import { UserError } from '../common/errors.js';

// A thread does one task at a time, and stopping it from outside would mean killing it.
let deadline = Infinity;

/** `moment` is a reading of this thread's `performance.now()`. */
export function setDeadline(moment: number): void {
  deadline = moment;
}

/** Long loops call this now and then. */
export function checkDeadline(): void {
  if (deadline !== Infinity && performance.now() > deadline) {
    throw new UserError('the work took longer than its deadline allows', 'unavailable');
  }
}
