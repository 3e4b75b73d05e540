/**
 * What went wrong, as far as a caller can act on it. Any error that is not a `UserError` is our bug.
 */
export type Fault =
  | 'invalid'
  | 'unauthorized'
  | 'forbidden'
  | 'not-found'
  | 'read-only'
  | 'conflict'
  | 'precondition-failed'
  | 'too-large'
  | 'unavailable';

/** An error whose message is one line, fit to show: it names the cause and, if it can, the mend. */
export class UserError extends Error {
  override readonly name = 'UserError';

  constructor(
    message: string,
    readonly fault: Fault = 'invalid',
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
