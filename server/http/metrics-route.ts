import type { Router } from 'express';
import type { Context } from '../context.js';

const HEADERS = {
  'Content-Type': 'text/plain; version=0.0.4; charset=utf-8',
  'Cache-Control': 'no-store',
};

export function metricsRoute(router: Router, { metrics }: Context): void {
  router.get('/_/metrics', async (_req, res) => {
    res.set(HEADERS).end(await metrics.text());
  });
}
