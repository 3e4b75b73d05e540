import type { MapLibreMap, OverscaledTileID } from 'maplibre-gl';
import { boxToBounds, tileBox } from '../../workers/common/mercator.js';
import { formatBytes } from '../format.js';
import { readSetting, writeSetting } from './address.js';
import { element, swatch } from './dom.js';
import type { MapSource } from './map-source.js';
import type { TileRecord } from './tile-log.js';

/** Outlines the tiles in view, each with what it cost for every source. */
export function addTileBorders(
  map: MapLibreMap,
  overlay: HTMLElement,
  toggle: HTMLInputElement,
  shownSources: () => MapSource[],
): void {
  const draw = (): void => {
    const frames = new Map<string, HTMLElement>();
    for (const source of toggle.checked ? shownSources() : []) {
      for (const { tile, address, record } of source.tilesInView()) {
        const key = `${address} ${tile.wrap}`;
        const frame = frames.get(key) ?? frameOf(map, tile, address);
        frames.set(key, frame);
        if (record) frame.firstElementChild!.append(rowOf(source, record));
      }
    }
    overlay.replaceChildren(...frames.values());
  };
  toggle.checked = readSetting('borders') !== undefined;
  toggle.addEventListener('change', () => {
    writeSetting('borders', toggle.checked ? 'on' : '');
    draw();
  });
  map.on('render', draw);
}

/** Cut to the window, so that the label stays in sight when the tile's corner is not. */
function frameOf(map: MapLibreMap, tile: OverscaledTileID, address: string): HTMLElement {
  const [west, south, east, north] = boxToBounds(tileBox(tile.canonical));
  const start = map.project([west + 360 * tile.wrap, north]);
  const end = map.project([east + 360 * tile.wrap, south]);
  const [left, top] = [Math.max(start.x, -1), Math.max(start.y, -1)];
  const label = element('div', {}, element('b', {}, address));
  const frame = element('div', { class: 'tile' }, label);
  Object.assign(frame.style, {
    left: `${left}px`,
    top: `${top}px`,
    width: `${end.x - left}px`,
    height: `${end.y - top}px`,
  });
  return frame;
}

function rowOf(source: MapSource, { bytes, ms, cutMs, thinned, error }: TileRecord): HTMLElement {
  const outcome = error ? 'failed' : bytes === 0 ? 'empty' : formatBytes(bytes);
  return element(
    'p',
    {},
    swatch(source.colour),
    `${source.name} · ${outcome} · ${Math.round(ms)} ms`,
    cutMs && element('span', { class: 'muted' }, ` (cut ${cutMs})`),
    thinned && element('em', {}, ' thinned'),
  );
}
