import { GeoJSONVT } from '@maplibre/geojson-vt';
import { fromGeojsonVt } from 'vt-pbf';
import { Fleet, LAYER, tileUnder } from './fleet.js';

export interface PeerRun {
  size: number;
  zoom: number;
  seconds: number;
}

/** `updateData` on an index in this process: no HTTP, no parsing, and nothing written to disk. */
export default function measure({ size, zoom, seconds }: PeerRun): {
  writeMs: number;
  writeAndTileMs: number;
  batchedPerSecond: number;
} {
  const fleet = new Fleet(size);
  const features = Array.from({ length: size }, (_, id) => fleet.move(id));
  const index = new GeoJSONVT(
    { type: 'FeatureCollection', features },
    { updateable: true, maxZoom: zoom + 1 },
  );

  function meanMs(work: () => void): number {
    work();
    const started = performance.now();
    let count = 0;
    for (; performance.now() - started < seconds * 1000; count++) work();
    return (performance.now() - started) / count;
  }

  return {
    writeMs: meanMs(() => index.updateData({ add: fleet.moves(1) })),
    batchedPerSecond: 100_000 / meanMs(() => index.updateData({ add: fleet.moves(100) })),
    writeAndTileMs: meanMs(() => {
      const moved = fleet.move();
      index.updateData({ add: [moved] });
      const { z, x, y } = tileUnder(moved.geometry.coordinates, zoom);
      const tile = index.getTile(z, x, y);
      if (!tile?.features.some(({ id }) => id === moved.id))
        throw new Error('The move is not in its tile');
      fromGeojsonVt({ [LAYER]: tile }, { version: 2, extent: 4096 });
    }),
  };
}
