import type { Logger } from 'pino';
import { detailOf } from '../../workers/common/postgres/errors.js';

/** Logs when something that is tried over and over stops working, and when it works again. */
export class OutageLog {
  private message: string | undefined;

  constructor(
    private readonly subject: string,
    private readonly log: Logger,
  ) {}

  report(error: unknown): void {
    const message = detailOf(error);
    if (message !== this.message) this.log.warn(`${this.subject}: ${message}. Trying again.`);
    this.message = message;
  }

  clear(): void {
    if (this.message !== undefined) this.log.info(`${this.subject} is available again`);
    this.message = undefined;
  }
}
