import type { Request, Router } from 'express';
import { MVT_TYPE } from '../../workers/common/tile.js';
import type { Config } from '../config/schema.js';
import type { Context } from '../context.js';
import { queryOf, readySource, type ReadySource } from './request.js';
import { sendJson } from './respond.js';
import { selectionOf } from './selection.js';
import { passedOn } from './tile-request.js';
import { centerOf, vectorLayerOf } from './tilejson.js';
import { sourceUrl } from './urls.js';

export function tileJsonRoute(router: Router, context: Context): void {
  router.get('/:source', async (req, res) => {
    sendJson(res, tileJsonOf(req, context.config, await readySource(context, req.params.source)));
  });
}

/** TileJSON 3.0.0. */
export function tileJsonOf(
  req: Request,
  config: Config,
  { source, description }: ReadySource,
): Record<string, unknown> {
  const { minzoom, maxzoom, bounds, attribution, contentType, contentHash, layers } = description;
  const query = queryOf(req);
  const { fields } = selectionOf(query, description);
  const parameters = new URLSearchParams(passedOn(query, description));
  if (contentHash !== undefined) parameters.set('v', contentHash);
  const vectorLayers = layers.map((layer) => vectorLayerOf(layer, description, fields));
  return {
    tilejson: '3.0.0',
    name: source.name,
    scheme: 'xyz',
    minzoom,
    maxzoom,
    bounds,
    center: centerOf(bounds, minzoom, maxzoom),
    ...(contentType === MVT_TYPE && { vector_layers: vectorLayers }),
    ...description.metadata,
    ...(attribution !== undefined && { attribution }),
    tiles: [sourceUrl(req, config, source.name, '/{z}/{x}/{y}', parameters)],
  };
}
