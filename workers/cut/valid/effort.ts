import { checkDeadline } from '../deadline.js';

/** Exact repair is quadratic on a heavy tangle, so it gives up when its steps run out. */
export class TooTangled extends Error {}

const STEPS_BETWEEN_CHECKS = 2 ** 17;

const effort = { stepsLeft: Infinity, sinceCheck: 0 };

export function allowSteps(steps: number): void {
  effort.stepsLeft = steps;
  effort.sinceCheck = 0;
}

/**
 * Counts work in steps of about one comparison of boxes. Steps are counted, not timed, so that a
 * tile has the same bytes on every machine.
 */
export function spend(steps: number): void {
  effort.sinceCheck += steps;
  if (effort.sinceCheck < STEPS_BETWEEN_CHECKS) return;
  effort.stepsLeft -= effort.sinceCheck;
  effort.sinceCheck = 0;
  if (effort.stepsLeft < 0) throw new TooTangled();
  checkDeadline();
}
