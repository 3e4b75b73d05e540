import type { Feature } from 'geojson';
import { type MapGeoJSONFeature, type MapLibreMap, type Point, Popup } from 'maplibre-gl';
import { getJson } from './api.js';
import { element } from './dom.js';
import type { MapSource } from './map-source.js';

/** How far from the pointer a feature may be, in pixels. */
const REACH = 3;
const FEATURES_SHOWN = 5;

type Properties = Record<string, unknown>;

/** Marks the feature under the pointer, and shows properties on a click, or on Enter at the centre. */
export function addInspector(map: MapLibreMap, shownSources: () => MapSource[]): void {
  const popup = new Popup({ closeOnClick: false, maxWidth: 'min(22rem, 85vw)' });
  const canvas = map.getCanvas();

  const featuresAt = ({ x, y }: Point): MapGeoJSONFeature[] => {
    const layers = shownSources().flatMap(({ layerIds }) => layerIds);
    const near = map.queryRenderedFeatures(
      [
        [x - REACH, y - REACH],
        [x + REACH, y + REACH],
      ],
      { layers: layers.filter((id) => /\/(point|line)$/.test(id)) },
    );
    const areas = layers.filter((id) => id.endsWith('/fill'));
    const found = [...near, ...map.queryRenderedFeatures([x, y], { layers: areas })];
    // A feature comes once for each tile that holds it.
    return [...new Map(found.map((one, index) => [keyOf(one) ?? index, one])).values()];
  };

  const inspect = (point: Point): void => {
    const features = featuresAt(point);
    popup.remove();
    if (features.length === 0) return;
    const sections = features.slice(0, FEATURES_SHOWN).map((feature) => {
      const source = shownSources().find(({ name }) => name === feature.source)!;
      return describe(feature, source);
    });
    const rest = features.length - FEATURES_SHOWN;
    const more = rest > 0 && element('p', { class: 'muted' }, `and ${rest} more; zoom in for them`);
    const attributes = {
      class: 'inspector',
      tabindex: 0,
      role: 'region',
      'aria-label': 'Features',
    };
    popup.setLngLat(map.unproject(point));
    popup.setDOMContent(element('div', attributes, ...sections, more)).addTo(map);
  };

  let hovered: MapGeoJSONFeature | undefined;
  const hover = (feature?: MapGeoJSONFeature): void => {
    canvas.style.cursor = feature ? 'pointer' : '';
    if (keyOf(feature) === keyOf(hovered)) return;
    if (hovered && map.getSource(hovered.source)) map.removeFeatureState(hovered, 'hover');
    hovered = feature?.id === undefined ? undefined : feature;
    if (hovered) map.setFeatureState(hovered, { hover: true });
  };

  map.on('click', ({ point }) => inspect(point));
  map.on('mousemove', ({ point }) => map.isMoving() || hover(featuresAt(point)[0]));
  map.on('mouseout', () => hover());
  map.getContainer().addEventListener('keydown', (event) => {
    if (event.key === 'Enter' && event.target === canvas) {
      event.preventDefault();
      inspect(map.project(map.getCenter()));
    } else if (event.key === 'Escape') {
      popup.remove();
      canvas.focus();
    }
  });
}

function keyOf(feature?: MapGeoJSONFeature): string | undefined {
  if (feature?.id === undefined) return undefined;
  return `${feature.source}/${feature.sourceLayer}/${feature.id}`;
}

function describe(feature: MapGeoJSONFeature, source: MapSource): HTMLElement {
  const list = element('dl');
  const show = (properties: Properties): void =>
    list.replaceChildren(
      ...Object.entries(properties).flatMap(([name, value]) => [
        element('dt', {}, name),
        element('dd', {}, typeof value === 'string' ? value : JSON.stringify(value)),
      ]),
    );
  show(feature.properties);
  if (source.fieldNames('other_fields').length > 0) void allProperties(feature, source).then(show);

  const title = [...new Set([source.name, feature.sourceLayer])].join(' · ');
  const id = feature.id !== undefined && element('span', { class: 'muted' }, ` #${feature.id}`);
  return element('section', {}, element('h2', {}, title, id), list);
}

/** A tile does not say whether `id` is the feature's id or just a property, so each is tried. */
async function allProperties(inTile: MapGeoJSONFeature, source: MapSource): Promise<Properties> {
  const known: Properties = inTile.properties;
  const ids = known.cluster ? [] : ([known._id, known.id, inTile.id] as (string | undefined)[]);
  for (const id of ids.filter((candidate) => candidate !== undefined)) {
    const path = `${source.path}/features/${encodeURIComponent(id)}`;
    const feature = await getJson<Feature>(path, { simplify: '360' }).catch(() => undefined);
    const all: Properties = { ...known, ...feature?.properties };
    if (feature && all.id === known.id && all._id === known._id) return all;
  }
  return known;
}
