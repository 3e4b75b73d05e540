import type { Bounds } from '../../workers/common/mercator.js';
import { getJson, type TileJson, urlOf } from './api.js';
import { ColourPicker } from './colour-picker.js';
import { button, element, swatch } from './dom.js';
import { filterBox } from './filter-box.js';
import type { MapSource } from './map-source.js';
import { showSnippets } from './snippet-dialog.js';

/** A single point would fit at any zoom. */
const MAX_FITTING_ZOOM = 16;
const RECOUNT_INTERVAL_MS = 10_000;

/** What opens below a source's name. */
export class SourceControls {
  readonly element: HTMLElement;
  private readonly picker?: ColourPicker;
  private readonly filter?: HTMLElement;
  private readonly layers = element('ul', { class: 'layers', 'aria-label': 'Layers' });
  private refreshedAt = -Infinity;

  constructor(readonly source: MapSource) {
    this.picker = source.isRaster ? undefined : new ColourPicker(source);
    this.filter = source.isRaster ? undefined : filterBox(source);
    const link = (label: string, path: string): HTMLElement =>
      element('a', { href: urlOf(source.path + path), target: '_blank' }, label);
    this.element = element(
      'div',
      { class: 'controls' },
      this.picker?.element,
      this.filter,
      this.layers,
      element(
        'p',
        { class: 'actions' },
        button('Use in your map', () => this.showSnippets()),
        link('TileJSON', ''),
        link('Style', '/style.json'),
      ),
    );
  }

  /** The extent of the data; TileJSON gives the whole world for a source that can grow. */
  get bounds(): Bounds {
    return this.source.overview?.bounds ?? this.source.tileJson.bounds;
  }

  /** Asks for the size and extent of the data, which not every source can tell. */
  async survey(): Promise<void> {
    const { source } = this;
    source.overview = await source.stats({ fields: '' }).catch(() => undefined);
    this.paint();
    // Colours need statistics. A combination has none but can filter; an archive can do neither.
    if (this.picker) this.picker.element.hidden = !source.overview;
    if (!this.filter) return;
    const selectable =
      source.overview ?? (await getJson(source.path, { fields: '' }).catch(() => undefined));
    this.filter.hidden = !selectable;
  }

  /** A live layer may change many times a second, and its count need not keep up. */
  get isStale(): boolean {
    const { changed } = this.source;
    const isOld = performance.now() - this.refreshedAt > RECOUNT_INTERVAL_MS;
    return changed === 'wholly' || (changed === 'partly' && isOld);
  }

  /** Catches up with a source whose data may have changed. */
  async refresh(): Promise<void> {
    const { source } = this;
    const keepsColours = source.changed === 'partly';
    source.changed = undefined;
    this.refreshedAt = performance.now();
    source.tileJson = await getJson<TileJson>(source.path);
    this.picker?.refresh(keepsColours);
    await this.survey();
  }

  paint(): void {
    const { layerNames } = this.source;
    this.layers.hidden = layerNames.length < 2;
    this.layers.replaceChildren(...layerNames.map((name, index) => this.layerRow(name, index)));
    if (this.picker) this.picker.paint();
    else this.source.draw();
  }

  zoomTo(bounds = this.bounds, animate = true): void {
    const { map, tileJson } = this.source;
    const camera = map.cameraForBounds(withoutPoles(bounds), {
      padding: 32,
      maxZoom: MAX_FITTING_ZOOM,
    });
    const zoom = Math.max(camera?.zoom ?? 0, tileJson.minzoom);
    map.flyTo({ ...camera, zoom, duration: 900, animate });
  }

  private layerRow(name: string, index: number): HTMLElement {
    const { source } = this;
    const toggle = element('input', { type: 'checkbox', checked: !source.hiddenLayers.has(name) });
    toggle.addEventListener('change', () => {
      source.hiddenLayers[toggle.checked ? 'delete' : 'add'](name);
      source.draw();
    });
    const colour = swatch(source.colourOf(index));
    return element('li', {}, element('label', { class: 'check' }, toggle, colour, name));
  }

  private showSnippets(): void {
    const { name, path, filter, tileJson, map, isRaster, layerNames, colour } = this.source;
    const { lng, lat } = map.getCenter().wrap();
    showSnippets({
      name,
      tileJsonUrl: urlOf(path, { filter }),
      styleUrl: urlOf(`${path}/style.json`, { filter }),
      tileUrl: urlOf(`${path}/{z}/{x}/{y}${isRaster ? '' : '.pbf'}`, { filter }),
      layers: isRaster ? undefined : layerNames,
      minzoom: tileJson.minzoom,
      maxzoom: tileJson.maxzoom,
      center: [Number(lng.toFixed(5)), Number(lat.toFixed(5))],
      zoom: Math.max(Math.round(map.getZoom()), tileJson.minzoom),
      colour,
    });
  }
}

/** Mercator gives half of a world map to the poles, which is seldom where the data is. */
function withoutPoles(bounds: Bounds): Bounds {
  const [west, south, east, north] = bounds;
  return south < -55 && north > 70 ? [west, -55, east, 70] : bounds;
}
