import {
  type ExpressionSpecification,
  type GeoJSONSource,
  type LayerSpecification,
  MapLibreMap,
  NavigationControl,
  ScaleControl,
  setWorkerUrl,
} from 'maplibre-gl';
import { type Tier, TIERS } from '../style/layers.js';
import type { Theme } from '../style/theme.js';
import { readSetting, writeSetting } from './address.js';
import { BASE } from './api.js';
import { measureTiles } from './tile-log.js';
import { loadWorld } from './world.js';

/** No source can have this name. */
const WORLD = '_';

/** An empty map of the world, at the position that the URL gives and keeps. */
export async function createMap(container: HTMLElement, theme: Theme): Promise<MapLibreMap> {
  setWorkerUrl(`${BASE}_/viewer/worker.js`);
  const [zoom, latitude, longitude] = savedPosition() ?? [1, 25, 10];
  const map = new MapLibreMap({
    container,
    zoom,
    center: [longitude, latitude],
    // Its own control would take a source's attribution as markup.
    attributionControl: false,
    dragRotate: false,
    maxPitch: 0,
    transformRequest: measureTiles(),
    locale: { 'Map.Title': 'Map. Arrow keys move it, and Enter shows what is at its centre.' },
    style: {
      version: 8,
      sources: { [WORLD]: { type: 'geojson', data: { type: 'FeatureCollection', features: [] } } },
      layers: TIERS.map((tier) => ({
        id: ceilingOf(tier),
        type: 'background',
        layout: { visibility: 'none' },
      })),
    },
  });
  map.touchZoomRotate.disableRotation();
  map.keyboard.disableRotation();
  map.addControl(new NavigationControl({ showCompass: false }));
  map.addControl(new ScaleControl());
  map.on('moveend', () => savePosition(map));

  await map.once('style.load');
  drawWorld(map, theme);
  void loadWorld().then((world) => map.getSource<GeoJSONSource>(WORLD)?.setData(world));
  return map;
}

export function savedPosition(): number[] | undefined {
  const position = readSetting('map')?.split('/').map(Number);
  const isSound = position?.length === 3 && position.every(Number.isFinite);
  return isSound && Math.abs(position[1]) <= 90 ? position : undefined;
}

function savePosition(map: MapLibreMap): void {
  const { lat, lng } = map.getCenter().wrap();
  const digits = Math.ceil(Math.max(map.getZoom(), 0) * Math.log10(2)) + 1;
  const position = [map.getZoom().toFixed(2), lat.toFixed(digits), lng.toFixed(digits)];
  writeSetting('map', position.map(Number).join('/'));
}

/** The invisible layer just above all layers of a tier. */
export function ceilingOf(tier: Tier): string {
  return `${WORLD}/above-${tier}`;
}

export function drawWorld(map: MapLibreMap, theme: Theme): void {
  // Close up the outline is too coarse to be true, and would put harbours inland.
  const fading = <T extends string | number>(far: T, near: T): ExpressionSpecification =>
    ['interpolate', ['linear'], ['zoom'], 7, far, 9, near] as ExpressionSpecification;
  const layers: LayerSpecification[] = [
    {
      id: `${WORLD}/borders`,
      type: 'line',
      source: WORLD,
      maxzoom: 9,
      filter: ['==', '$type', 'LineString'],
      paint: { 'line-color': theme.border, 'line-width': 0.6, 'line-opacity': fading(1, 0) },
    },
    {
      id: `${WORLD}/land`,
      type: 'fill',
      source: WORLD,
      maxzoom: 9,
      filter: ['==', '$type', 'Polygon'],
      paint: { 'fill-color': theme.land },
    },
    {
      id: `${WORLD}/water`,
      type: 'background',
      paint: { 'background-color': fading(theme.water, theme.land) },
    },
  ];
  for (const layer of layers) {
    if (map.getLayer(layer.id)) map.removeLayer(layer.id);
    map.addLayer(layer, map.getLayersOrder()[0]);
  }
}
