import { STATUS_CODES } from 'node:http';
import type { ErrorRequestHandler, Request } from 'express';
import { UserError, type Fault } from '../../workers/common/errors.js';
import type { Context } from '../context.js';
import { AbandonedError } from '../pools/job.js';
import { redact } from '../redact.js';
import { sendJson } from './respond.js';

const STATUS_OF: Record<Fault, number> = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  'not-found': 404,
  'read-only': 405,
  conflict: 409,
  'precondition-failed': 412,
  'too-large': 413,
  unavailable: 503,
};

const HEADERS_OF: Record<number, Record<string, string> | undefined> = {
  401: { 'WWW-Authenticate': 'Bearer' },
  405: { Allow: 'GET, HEAD, OPTIONS' },
  503: { 'Retry-After': '1' },
};

/** Answers any error as RFC 9457 has it. Only the log learns more of one that is our own fault. */
export function answerErrors({ log }: Context): ErrorRequestHandler {
  return (error: unknown, req, res, next) => {
    if (error instanceof AbandonedError) return void res.destroy();
    if (res.headersSent) return next(error);
    const { status, detail } = explain(error, req);
    if (status === 500) log.error({ err: error }, `${req.method} ${req.path} failed`);
    res.status(status).set({ ...HEADERS_OF[status], 'Cache-Control': 'no-store' });
    sendJson(res, { title: STATUS_CODES[status], status, detail }, 'application/problem+json');
  };
}

function explain(error: unknown, req: Request): { status: number; detail: string } {
  if (error instanceof UserError) {
    return { status: STATUS_OF[error.fault], detail: redact(error.message) };
  }
  if (error instanceof URIError) {
    return { status: 400, detail: `${req.path} is not validly percent-encoded` };
  }
  // Express and its middleware give a status to the client's mistakes. Their texts may hold paths.
  const status = (error as { status?: unknown } | undefined)?.status;
  if (typeof status === 'number' && status >= 400 && status < 500) {
    return { status, detail: `${STATUS_CODES[status]}: ${req.method} ${req.path}` };
  }
  return { status: 500, detail: "an unexpected error; the server's log has the cause" };
}
