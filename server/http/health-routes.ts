import type { Router } from 'express';
import { UserError } from '../../workers/common/errors.js';
import type { Context } from '../context.js';
import { sendJson } from './respond.js';

export function healthRoutes(router: Router, context: Context): void {
  router.get('/health', (_req, res) => {
    res.set({ 'Content-Type': 'text/plain', 'Cache-Control': 'no-store' }).end('OK');
  });

  router.get('/_/ready', (_req, res) => {
    if (context.closing.aborted) throw new UserError('the server is shutting down', 'unavailable');
    if (!context.loaded) throw new UserError('the sources are still loading', 'unavailable');
    if (context.catalog.awaited.size > 0) {
      throw new UserError('a database has not answered since the start', 'unavailable');
    }
    sendJson(res.set('Cache-Control', 'no-store'), { status: 'ready' });
  });
}
