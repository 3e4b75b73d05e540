import type { LayerSpecification, MapLibreMap, OverscaledTileID } from 'maplibre-gl';
import { joinFields } from '../../workers/common/field-list.js';
import type { Stats } from '../../workers/common/query.js';
import { follow, type Following } from '../browser/live.js';
import type { Colouring } from '../style/colouring.js';
import {
  RASTER_TILE_SIZE,
  rasterLayer,
  type StyleLayer,
  tierOf,
  vectorLayers,
} from '../style/layers.js';
import { paletteColour, type Theme } from '../style/theme.js';
import { getJson, type Parameters, type TileJson, urlOf } from './api.js';
import { ceilingOf } from './base-map.js';
import { recordOf, type TileRecord } from './tile-log.js';

export interface TileInView {
  tile: OverscaledTileID;
  address: string;
  record?: TileRecord;
}

/** A ready source as the map draws it. Set its choices, then call `draw`. */
export class MapSource {
  visible = false;
  filter?: string;
  colouredBy?: { field: string; colouring: Colouring };
  readonly hiddenLayers = new Set<string>();
  /** Absent until it has come, and for sources that hold only tiles. */
  overview?: Stats;
  /** So that the few matches of a crowded layer are drawn large enough to see. */
  filteredOverview?: Stats;
  /** How the data has changed since somebody last cleared this. */
  changed?: 'partly' | 'wholly';
  layerIds: string[] = [];
  private drawn = '';
  private added?: { url: string; following: Following };

  constructor(
    readonly map: MapLibreMap,
    readonly name: string,
    public tileJson: TileJson,
    readonly isRaster: boolean,
    private readonly colourIndex: number,
    public theme: Theme,
  ) {}

  get path(): string {
    return encodeURIComponent(this.name);
  }

  get layerNames(): string[] {
    return this.tileJson.vector_layers?.map(({ id }) => id) ?? [];
  }

  get colour(): string {
    return this.colourOf(0);
  }

  colourOf(layerIndex: number): string {
    return paletteColour(this.theme, this.colourIndex + layerIndex);
  }

  /** `other_fields` are those that tiles carry only on request. */
  fieldNames(kind: 'fields' | 'other_fields'): string[] {
    const layers = this.tileJson.vector_layers ?? [];
    return [...new Set(layers.flatMap((layer) => Object.keys(layer[kind] ?? {})))];
  }

  stats(parameters: Parameters): Promise<Stats> {
    return getJson(`${this.path}/stats`, parameters);
  }

  draw(): void {
    const { map, name } = this;
    const url = this.visible ? this.tileJsonUrl() : undefined;
    const layers = this.visible ? this.styleLayers() : [];
    const drawing = JSON.stringify([url, layers]);
    if (drawing === this.drawn) return;
    this.drawn = drawing;

    this.layerIds.forEach((id) => map.removeLayer(id));
    if (this.added && this.added.url !== url) {
      this.added.following.stop();
      map.removeSource(name);
      this.added = undefined;
    }
    if (url && !this.added) {
      const kind = this.isRaster
        ? ({ type: 'raster', tileSize: RASTER_TILE_SIZE } as const)
        : ({ type: 'vector' } as const);
      map.addSource(name, { ...kind, url });
      const following = follow(map, name, {
        onChange: ({ boxes }) => (this.changed = boxes ? (this.changed ?? 'partly') : 'wholly'),
      });
      this.added = { url, following };
    }
    layers.forEach((layer) => map.addLayer(layer as LayerSpecification, ceilingOf(tierOf(layer))));
    this.layerIds = layers.map(({ id }) => id);
  }

  tilesInView(): TileInView[] {
    const { minzoom, maxzoom } = this.tileJson;
    const tileSize = this.isRaster ? RASTER_TILE_SIZE : 512;
    const tiles = this.map.coveringTiles({ minzoom, maxzoom, tileSize, roundZoom: this.isRaster });
    return tiles.map((tile) => {
      const { z, x, y } = tile.canonical;
      const address = `${z}/${x}/${y}`;
      return { tile, address, record: recordOf(this.name, address) };
    });
  }

  private tileJsonUrl(): string {
    const field = this.colouredBy?.field;
    const isMissing = field !== undefined && this.fieldNames('other_fields').includes(field);
    const fields = isMissing ? [...this.fieldNames('fields'), field] : undefined;
    return urlOf(this.path, { filter: this.filter, fields: fields && joinFields(fields) });
  }

  private styleLayers(): StyleLayer[] {
    if (this.isRaster) return [rasterLayer(this.name)];
    return this.layerNames.flatMap((layer, index) =>
      this.hiddenLayers.has(layer)
        ? []
        : vectorLayers(this.name, layer, {
            theme: this.theme,
            colour: this.colourOf(index),
            colouring: this.colouredBy?.colouring,
            overview: this.filteredOverview ?? this.overview,
          }),
    );
  }
}
