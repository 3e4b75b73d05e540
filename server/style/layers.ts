import { boundsToBox, WORLD_SIZE } from '../../workers/common/mercator.js';
import type { Stats } from '../../workers/common/query.js';
import type { Colouring, Expression } from './colouring.js';
import type { Theme } from './theme.js';

/** From the bottom up, so that no source's areas hide another's points. */
export const TIERS = ['raster', 'fill', 'line', 'circle'] as const;
export type Tier = (typeof TIERS)[number];

/** The part of the style specification that we write, which mapbox-gl 1 reads too. */
export interface StyleLayer {
  id: string;
  type: Tier;
  source: string;
  'source-layer'?: string;
  filter?: Expression;
  layout?: Record<string, Expression>;
  paint?: Record<string, Expression>;
}

export interface Look {
  theme: Theme;
  colour: string;
  /** Takes the place of `colour`. */
  colouring?: Colouring;
  /** The closer together the features are, the finer they are drawn. */
  overview?: Pick<Stats, 'featureCount' | 'bounds'>;
}

export const RASTER_TILE_SIZE = 256;

const MANY_FEATURES = 1000;
/** Pixels between features, were they spread evenly. Real ones bunch, so it is generous. */
const ROOMY_SPACING = 32;
const MAX_ROOMY_ZOOM = 17;
const HOVERED: Expression = ['boolean', ['feature-state', 'hover'], false];

/** An outline stays with its area, below every line. */
export function tierOf({ id, type }: StyleLayer): Tier {
  return id.endsWith('/outline') ? 'fill' : type;
}

export function rasterLayer(source: string): StyleLayer {
  return { id: `${source}/raster`, type: 'raster', source };
}

/** Draws whatever kinds of geometry a layer has, or comes to have. */
export function vectorLayers(source: string, layer: string, look: Look): StyleLayer[] {
  const { theme, colouring } = look;
  const colour = colouring?.colour ?? look.colour;
  const roomy = roomyZoom(look);
  const isDense = roomy !== undefined;
  const zooms = isDense ? [roomy - 5, roomy - 2, roomy, roomy + 3] : [1, 4, 9, 15];
  const byZoom = (sizes: number[], toOutput: (size: number) => Expression): Expression => {
    const stops = zooms.flatMap((zoom, index) => [zoom, toOutput(sizes[index])]);
    return ['interpolate', ['linear'], ['zoom'], ...stops];
  };
  const part = (name: string, type: StyleLayer['type'], geometry: string): StyleLayer => ({
    id: `${source}/${layer}/${name}`,
    type,
    source,
    'source-layer': layer,
    filter: ['match', ['geometry-type'], [geometry, `Multi${geometry}`], true, false],
  });
  const pointRadii = isDense ? [0.9, 1.7, 2.7, 5] : [1.9, 3, 4.5, 6.5];

  return [
    {
      ...part('fill', 'fill', 'Polygon'),
      paint: { 'fill-color': colour, 'fill-opacity': colouring ? 0.88 : 0.14 },
    },
    {
      ...part('outline', 'line', 'Polygon'),
      layout: { 'line-join': 'round' },
      paint: {
        'line-color': ifHovered(theme.ink, colouring ? theme.land : colour),
        'line-opacity': ifHovered(1, 0.55),
        'line-width': byZoom([0.25, 0.35, 0.6, 1.1], (width) => ifHovered(2, width)),
      },
    },
    {
      ...part('line', 'line', 'LineString'),
      layout: { 'line-join': 'round', 'line-cap': 'round' },
      paint: {
        'line-color': ifHovered(theme.ink, colour),
        'line-width': byZoom(isDense ? [0.4, 0.9, 1.5, 2.5] : [0.7, 1.1, 1.5, 2.5], (width) =>
          ifHovered(width + 2, width),
        ),
      },
    },
    {
      ...part('point', 'circle', 'Point'),
      layout: colouring ? { 'circle-sort-key': colouring.sortKey } : {},
      paint: {
        'circle-color': colour,
        'circle-opacity': 0.9,
        'circle-radius': byZoom(pointRadii, (radius) =>
          pointRadius(['*', radius, colouring?.scale ?? 1]),
        ),
        'circle-stroke-color': ifHovered(theme.ink, theme.land),
        'circle-stroke-width': byZoom(isDense ? [0, 0, 0.6, 1] : [0.5, 0.7, 1, 1], (width) =>
          ifHovered(2, width),
        ),
      },
    },
  ];
}

function ifHovered(then: Expression, otherwise: Expression): Expression {
  return ['case', HOVERED, then, otherwise];
}

/** The zoom at which a crowded layer's features stand apart. */
function roomyZoom({ overview }: Look): number | undefined {
  if (!overview?.bounds || overview.featureCount < MANY_FEATURES) return undefined;
  const { minX, minY, maxX, maxY } = boundsToBox(overview.bounds);
  const spacing = Math.sqrt(((maxX - minX) * (maxY - minY)) / overview.featureCount);
  const pixelsAtZoom0 = (spacing / WORLD_SIZE) * 512;
  return Math.min(Math.round(Math.log2(ROOMY_SPACING / pixelsAtZoom0)), MAX_ROOMY_ZOOM);
}

/** A cluster grows with the logarithm of its count. */
function pointRadius(radius: Expression): Expression {
  const count: Expression = ['max', 1, ['number', ['get', 'point_count'], 1]];
  return ['+', radius, ['*', 1.2, ['log2', count]]];
}
