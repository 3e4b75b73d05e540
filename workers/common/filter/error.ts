import { UserError } from '../errors.js';

/** A fault at a place in a filter's text. `at` counts from 0, and the message from 1. */
export class FilterError extends UserError {
  constructor(
    reason: string,
    readonly at: number,
  ) {
    super(`in the filter at character ${at + 1}: ${reason}`);
  }
}
