import type { Router } from 'express';
import { UserError } from '../../workers/common/errors.js';
import { MVT_TYPE } from '../../workers/common/tile.js';
import type { Context } from '../context.js';
import { RASTER_TILE_SIZE, rasterLayer, tierOf, TIERS, vectorLayers } from '../style/layers.js';
import { paletteColour, THEMES } from '../style/theme.js';
import { queryOf, readySource } from './request.js';
import { sendJson } from './respond.js';
import { passedOn } from './tile-request.js';
import { tileJsonOf } from './tilejson-route.js';
import { sourceUrl } from './urls.js';

/** A style that needs no glyphs or sprites, so that it works as it is in any client. */
export function styleRoute(router: Router, context: Context): void {
  router.get('/:source/style.json', async (req, res) => {
    const { source, description } = await readySource(context, req.params.source);
    const { name } = source;
    const query = queryOf(req);
    const themeName = query.get('theme') ?? 'light';
    if (themeName !== 'light' && themeName !== 'dark') {
      throw new UserError('"theme" must be light or dark');
    }
    const theme = THEMES[themeName];
    const tileJson = tileJsonOf(req, context.config, { source, description });
    const [longitude, latitude, zoom] = tileJson.center as number[];
    const parameters = new URLSearchParams(passedOn(query, description));
    const url = sourceUrl(req, context.config, name, '', parameters);

    const isVector = description.contentType === MVT_TYPE;
    const layers = isVector
      ? description.layers.flatMap((layer, index) =>
          vectorLayers(name, layer.name, { theme, colour: paletteColour(theme, index) }),
        )
      : [rasterLayer(name)];
    layers.sort((a, b) => TIERS.indexOf(tierOf(a)) - TIERS.indexOf(tierOf(b)));
    const kind = isVector ? { type: 'vector' } : { type: 'raster', tileSize: RASTER_TILE_SIZE };
    sendJson(res, {
      version: 8,
      name,
      center: [longitude, latitude],
      zoom,
      sources: { [name]: { ...kind, url } },
      layers: [
        { id: 'background', type: 'background', paint: { 'background-color': theme.land } },
        ...layers,
      ],
    });
  });
}
