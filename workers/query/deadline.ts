import { UserError } from '../common/errors.js';

export function checkDeadline(deadline: number): void {
  if (performance.now() < deadline) return;
  throw new UserError('the query took too long; ask for less at a time', 'unavailable');
}
