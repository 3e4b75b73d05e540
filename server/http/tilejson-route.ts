import type { Request, Router } from 'express';
import type { Bounds } from '../../workers/common/mercator.js';
import { MVT_TYPE } from '../../workers/common/tile.js';
import type { Config } from '../config/schema.js';
import type { Context } from '../context.js';
import type { LayerDescription } from '../sources/source.js';
import { queryOf, readySource, type ReadySource } from './request.js';
import { sendJson } from './respond.js';
import { selectionOf } from './selection.js';
import { passedOn } from './tile-request.js';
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
  const vectorLayers = layers.map((layer) => ({
    ...vectorLayerOf(layer, fields),
    minzoom,
    maxzoom,
  }));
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

/** `other_fields` are published, but not in these tiles. */
function vectorLayerOf(
  layer: LayerDescription,
  chosen = layer.tileFields,
): Record<string, unknown> {
  const inTiles = chosen && new Set([...chosen, ...(layer.idFields ?? [])]);
  const entries = layer.fields.map(({ name, type }) => [name, type] as const);
  const others = entries.filter(([name]) => inTiles?.has(name) === false);
  return {
    id: layer.name,
    fields: Object.fromEntries(entries.filter(([name]) => inTiles?.has(name) ?? true)),
    ...(others.length > 0 && { other_fields: Object.fromEntries(others) }),
  };
}

/** The middle, at a zoom where the whole is about one tile wide. */
function centerOf(bounds: Readonly<Bounds>, minzoom: number, maxzoom: number): number[] {
  const [west, south, east, north] = bounds;
  const zoom = Math.floor(Math.log2(360 / Math.max(east - west, north - south, 0.01)));
  const middle = (low: number, high: number): number => Number(((low + high) / 2).toFixed(7));
  return [middle(west, east), middle(south, north), Math.min(Math.max(zoom, minzoom), maxzoom)];
}
