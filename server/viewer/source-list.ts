import type { MapLibreMap } from 'maplibre-gl';
import type { Theme } from '../style/theme.js';
import type { CatalogEntry } from './api.js';
import { savedPosition } from './base-map.js';
import { byId, setText } from './dom.js';
import type { MapSource } from './map-source.js';
import { SourceRow } from './source-row.js';

/** More sources than this get a search box. */
const SHORT_LIST = 10;

/** Keeps a row for each source in the catalog. */
export class SourceList {
  private readonly rows = new Map<string, SourceRow>();
  private readonly search = byId<HTMLInputElement>('search');
  private rowsMade = 0;
  private isPlaced = savedPosition() !== undefined;

  constructor(
    private readonly map: MapLibreMap,
    private theme: Theme,
  ) {
    this.search.addEventListener('input', () => this.narrow());
    map.on('movestart', ({ originalEvent }) => (this.isPlaced ||= originalEvent !== undefined));
    map.on('idle', () => this.credit());
  }

  get shown(): MapSource[] {
    const sources = [...this.rows.values()].flatMap(({ controls }) => controls?.source ?? []);
    return sources.filter(({ visible }) => visible);
  }

  update(catalog: Map<string, CatalogEntry>): void {
    for (const [name, row] of this.rows) {
      if (catalog.has(name)) continue;
      row.remove();
      this.rows.delete(name);
    }
    const updates = [...catalog].map(([name, entry]) => this.rowOf(name).update(entry));
    const isLoading = [...catalog.values()].some(({ state }) => state === 'loading');
    if (!isLoading) void Promise.all(updates).then(() => this.place());
    this.search.hidden = catalog.size <= SHORT_LIST && !this.search.value;
    this.narrow();
  }

  setTheme(theme: Theme): void {
    this.theme = theme;
    this.rows.forEach((row) => row.setTheme(theme));
  }

  private rowOf(name: string): SourceRow {
    const known = this.rows.get(name);
    if (known) return known;
    const row = new SourceRow(this.map, name, this.rowsMade++, this.theme);
    this.rows.set(name, row);
    byId('sources').append(row.element);
    return row;
  }

  private narrow(): void {
    const wanted = this.search.value.toLowerCase();
    this.rows.forEach((row, name) => (row.element.hidden = !name.toLowerCase().includes(wanted)));
  }

  /** Opens on the data, unless the link or the user has chosen a place. */
  private place(): void {
    const shown = [...this.rows.values()].flatMap(({ controls }) =>
      controls?.source.visible && controls.source.overview?.bounds !== null ? controls : [],
    );
    if (this.isPlaced || shown.length === 0) return;
    this.isPlaced = true;
    const side = (index: number): number[] => shown.map(({ bounds }) => bounds[index]);
    const [west, south] = [Math.min(...side(0)), Math.min(...side(1))];
    shown[0].zoomTo([west, south, Math.max(...side(2)), Math.max(...side(3))], false);
  }

  private credit(): void {
    const credits = this.shown.map(({ tileJson }) => plainText(tileJson.attribution ?? ''));
    const distinct = [...new Set([...credits, 'Natural Earth'])].filter(Boolean);
    setText(byId('credits'), distinct.join(' · '));
  }
}

/** An attribution is HTML by convention, and may come from a stranger's file: only its text shows. */
function plainText(html: string): string {
  const withoutTags = html.replace(/<[a-z/][^<>]*>/gi, '').replaceAll('<', '&lt;');
  return new DOMParser().parseFromString(withoutTags, 'text/html').body.textContent;
}
