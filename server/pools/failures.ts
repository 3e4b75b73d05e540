import { messageOf, UserError } from '../../workers/common/errors.js';

export function closedError(): Error {
  return new UserError('the server is shutting down', 'unavailable');
}

export function deadlineError(deadlineMs: number): Error {
  return new UserError(`the work took longer than ${deadlineMs / 1000} s`, 'unavailable');
}

export function explainDeath(error: unknown): Error {
  if ((error as NodeJS.ErrnoException | null)?.code !== 'ERR_WORKER_OUT_OF_MEMORY') {
    return new Error(`A worker thread crashed: ${messageOf(error)}`, { cause: error });
  }
  return new UserError(
    'a worker thread ran out of memory; use less data, or raise the limit with NODE_OPTIONS=--max-old-space-size=<MB>',
    'unavailable',
  );
}
