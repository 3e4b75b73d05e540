import type { Feature } from 'geojson';
import { DEFAULT_TILE_SETTINGS, type Layer } from '../../../dist/workers/common/layer.js';
import { cutTile } from '../../../dist/workers/cut/cut.js';
import { SnapshotBuilder } from '../../../dist/workers/snapshot/builder.js';
import type { Cutter } from '../../baselines/cutter.js';
import type { DataSet } from '../../data-sets/index.js';

/** The built product's cut, with thinning off because no baseline thins. */
export default function open({ name }: DataSet, features: Feature[]): Cutter {
  const builder = new SnapshotBuilder();
  for (const feature of features) builder.add(feature);
  const layer: Layer = {
    name,
    settings: { ...DEFAULT_TILE_SETTINGS, maxTileSize: 0 },
    snapshots: [builder.finish().snapshot],
    version: 0,
  };
  return { cut: (address) => new Uint8Array(cutTile(layer, address).bytes) };
}
