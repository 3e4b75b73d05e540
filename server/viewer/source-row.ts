import type { MapLibreMap } from 'maplibre-gl';
import { messageOf } from '../../workers/common/errors.js';
import { formatCount } from '../format.js';
import { paletteColour, type Theme } from '../style/theme.js';
import { readSetting, writeSetting } from './address.js';
import { type CatalogEntry, getJson, type TileJson } from './api.js';
import { button, element, setText } from './dom.js';
import { MapSource } from './map-source.js';
import { SourceControls } from './source-controls.js';

/** So that a database of hundreds of tables does not open with all of them drawn. */
const SHOWN_AT_FIRST = 6;

/** A source in the list, in whatever state. Nothing more is fetched until it is shown or opened. */
export class SourceRow {
  readonly element: HTMLElement;
  controls?: SourceControls;
  private entry: CatalogEntry = {};
  private loading?: Promise<void>;
  private fault?: string;
  private readonly toggle: HTMLInputElement;
  private readonly opener: HTMLButtonElement;
  private readonly zoomer: HTMLButtonElement;
  private readonly summary = element('span', { class: 'muted' });
  private readonly error = element('p', { class: 'error' });
  private readonly body = element('div');

  constructor(
    private readonly map: MapLibreMap,
    readonly name: string,
    private readonly index: number,
    private theme: Theme,
  ) {
    const shownAtFirst = index < SHOWN_AT_FIRST ? 'on' : 'off';
    const checked = (readSetting(`show.${name}`) ?? shownAtFirst) === 'on';
    this.toggle = element('input', { type: 'checkbox', checked, 'aria-label': `Show ${name}` });
    this.toggle.addEventListener('change', () => {
      const shown = this.toggle.checked ? 'on' : 'off';
      writeSetting(`show.${name}`, shown === shownAtFirst ? '' : shown);
      void this.sync();
    });
    this.opener = button('', () => this.setOpen(Boolean(this.body.hidden)), 'opener');
    this.opener.append(element('b', {}, name), this.summary);
    this.zoomer = button('Zoom to', () => void this.zoomTo(), 'quiet');
    this.zoomer.ariaLabel = `Zoom to ${name}`;
    this.body.hidden = readSetting(`open.${name}`) === undefined;
    const head = element('div', { class: 'head' }, this.toggle, this.opener, this.zoomer);
    this.element = element('li', { class: 'source' }, head, this.error, this.body);
    this.setTheme(theme);
  }

  update(entry: CatalogEntry): Promise<void> {
    this.entry = entry;
    return this.sync();
  }

  setTheme(theme: Theme): void {
    this.theme = theme;
    this.toggle.style.accentColor = paletteColour(theme, this.index);
    if (!this.controls) return;
    this.controls.source.theme = theme;
    this.controls.paint();
  }

  remove(): void {
    this.element.remove();
    void this.update({ state: 'failed' });
  }

  private get isReady(): boolean {
    return (this.entry.state ?? 'ready') === 'ready';
  }

  private setOpen(open: boolean): void {
    this.body.hidden = !open;
    writeSetting(`open.${this.name}`, open ? 'on' : '');
    void this.sync(open);
  }

  private async zoomTo(): Promise<void> {
    if (!this.toggle.checked) this.toggle.click();
    await this.sync(true);
    this.controls?.zoomTo();
  }

  /** Brings the map and the row in line with the catalog and the user's choices. */
  private async sync(refresh = false): Promise<void> {
    this.describe();
    try {
      if (refresh || this.controls?.isStale) await this.controls?.refresh();
      const isWanted = this.toggle.checked || !this.body.hidden;
      if (this.isReady && isWanted) await (this.loading ??= this.load());
      this.fault = undefined;
    } catch (error) {
      this.fault = messageOf(error);
      if (!this.controls) this.loading = undefined;
    }
    this.showIfWanted();
    this.describe();
  }

  private async load(): Promise<void> {
    const { map, name, index } = this;
    const tileJson = await getJson<TileJson>(encodeURIComponent(name));
    const isRaster = this.entry.content_type?.startsWith('image/') ?? false;
    this.controls = new SourceControls(
      new MapSource(map, name, tileJson, isRaster, index, this.theme),
    );
    this.body.append(this.controls.element);
    this.showIfWanted();
    await this.controls.survey();
  }

  private showIfWanted(): void {
    const source = this.controls?.source;
    const visible = this.isReady && this.toggle.checked;
    if (!source || source.visible === visible) return;
    source.visible = visible;
    source.draw();
  }

  private describe(): void {
    const { state = 'ready', error } = this.entry;
    const source = this.controls?.source;
    const tileError = source?.visible && source.tilesInView().find(({ record }) => record?.error);
    this.element.dataset.state = state;
    this.toggle.disabled = this.opener.disabled = this.zoomer.disabled = !this.isReady;
    this.opener.ariaExpanded = String(!this.body.hidden);
    setText(this.summary, this.isReady && source ? summarize(source) : state);
    setText(this.error, error ?? this.fault ?? (tileError ? tileError.record!.error! : ''));
  }
}

function summarize({ overview, tileJson, isRaster, layerNames, filter, map }: MapSource): string {
  const noun = overview?.kinds.length === 1 ? overview.kinds[0] : 'feature';
  const content = overview
    ? (overview.estimated ? 'about ' : '') + formatCount(overview.featureCount, noun)
    : formatCount(layerNames.length, 'layer');
  const isTooFar = map.getZoom() < tileJson.minzoom;
  return [isRaster ? 'raster' : content, filter && 'filtered', isTooFar && 'zoom in to see it']
    .filter(Boolean)
    .join(' · ');
}
