import type { Response } from 'express';
import { counter, Histogram, histogram, label, type Sample } from './text.js';

/** As nginx logs a request whose client left before it had an answer. */
const CLIENT_LEFT = 499;

interface RouteTally {
  byStatus: Map<number, number>;
  durations: Histogram;
}

export class RequestMetrics {
  thinnedTiles = 0;
  private readonly routes = new Map<string, RouteTally>();

  /** Counts a request when it ends. Without `route`, it goes under the pattern that it matched. */
  observe(res: Response, route?: string): void {
    const start = performance.now();
    res.on('close', () => {
      const { byStatus, durations } = this.tallyOf(route ?? routeOf(res));
      const status = res.headersSent ? res.statusCode : CLIENT_LEFT;
      byStatus.set(status, (byStatus.get(status) ?? 0) + 1);
      durations.observe(performance.now() - start);
    });
  }

  families(): string[] {
    const routes = [...this.routes].map(([name, tally]) => [label('route', name), tally] as const);
    const requests = routes.flatMap(([route, { byStatus }]) =>
      [...byStatus].map(([status, count]): Sample => [
        `${route},${label('status', status)}`,
        count,
      ]),
    );
    return [
      counter('tilewright_requests_total', 'Requests that have ended.', requests),
      histogram(
        'tilewright_request_duration_seconds',
        'Time from a request to the last byte of its answer.',
        routes.map(([route, { durations }]) => [route, durations]),
      ),
      counter('tilewright_thinned_tiles_total', 'Answers with a thinned tile.', this.thinnedTiles),
    ];
  }

  private tallyOf(route: string): RouteTally {
    let tally = this.routes.get(route);
    if (!tally)
      this.routes.set(route, (tally = { byStatus: new Map(), durations: new Histogram() }));
    return tally;
  }
}

/** The pattern and never the path, so that there are only as many labels as routes. */
function routeOf({ req }: Response): string {
  const pattern = (req.route as { path: string | RegExp } | undefined)?.path.toString();
  if (pattern === undefined) return 'other';
  return ['PUT', 'POST', 'DELETE'].includes(req.method) ? `${req.method} ${pattern}` : pattern;
}
