import { Router, type NextFunction, type Request, type Response } from 'express';
import { UserError } from '../../workers/common/errors.js';
import type { Context } from '../context.js';
import type { Access } from './access.js';
import { catalogRoute } from './catalog-route.js';
import { applyCors } from './cors.js';
import { eventsRoute } from './events-route.js';
import { healthRoutes } from './health-routes.js';
import { metricsRoute } from './metrics-route.js';
import { answerErrors } from './problems.js';
import { queryRoutes } from './query-routes.js';
import { cacheControl } from './respond.js';
import { styleRoute } from './style-route.js';
import { tileRoute } from './tile-route.js';
import { tileJsonRoute } from './tilejson-route.js';
import { checkReadToken } from './tokens.js';
import { viewerRoutes } from './viewer-routes.js';
import { writeRoutes } from './write-routes.js';

export function addRoutes(router: Router, context: Context, access: Access): void {
  const { config } = context;
  const cors = applyCors(access.cors);

  tileRoute(router, context, access);

  router.use((req, res, next) => {
    if (!access.isOurs(req)) return next('router');
    context.metrics.requests.observe(res);
    access.checkHost(req);
    res.set({ 'Cache-Control': cacheControl(config), 'X-Content-Type-Options': 'nosniff' });
    return cors(req, res, next);
  });

  // These need no token.
  healthRoutes(router, context);
  viewerRoutes(router);

  // These check the write token.
  writeRoutes(router, context);

  router.use((req, _res, next) => {
    checkReadToken(req, config);
    next();
  });

  metricsRoute(router, context);
  eventsRoute(router, context);
  catalogRoute(router, context);
  queryRoutes(router, context);
  styleRoute(router, context);
  // Last, as it takes any first segment for a source's name.
  tileJsonRoute(router, context);

  router.use((req) => {
    throw new UserError(`there is no route ${req.method} ${req.path}`, 'not-found');
  });
  router.use((error: unknown, req: Request, res: Response, next: NextFunction) => {
    if (!access.isOurs(req)) return next('router');
    if (res.headersSent || req.method === 'OPTIONS') return next(error);
    // An error from the tile route has not met the middleware above.
    return cors(req, res, () => next(error));
  }, answerErrors(context));
}

/** The routes, for another Express app to mount. */
export function createRouter(context: Context, access: Access): Router {
  const router = Router({ caseSensitive: true });
  addRoutes(router, context, access);
  return router;
}
