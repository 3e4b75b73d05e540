import { UserError } from '../common/errors.js';
import type { Format } from '../common/formats.js';
import type { Field, GeometryKind } from '../common/layer.js';
import type { Bounds } from '../common/mercator.js';
import { buildLayer, type FileRequest } from '../load/file.js';
import { noLayers, withInput } from '../read/input.js';

export interface DataLayerReport {
  name: string;
  crs: string;
  featureCount: number;
  kinds: GeometryKind[];
  /** In degrees. */
  bounds: Bounds | null;
  fields: Field[];
  notes: string[];
}

export interface DataReport {
  type: 'data';
  format: Format;
  bytes: number;
  layers: (DataLayerReport | { name: string; error: string })[];
}

/** Loads each layer just as serving would, so that the report shows what a map will get. */
export function inspectData(request: FileRequest): Promise<DataReport> {
  return withInput(request.input, request, async (input) => {
    if (input.layers.length === 0) throw noLayers();
    const names = request.table === undefined ? input.layers : [request.table];
    const layers: DataReport['layers'] = [];
    for (const name of names) {
      try {
        const { summary, crs, notes } = await buildLayer(
          input,
          { ...request, table: name, build: {} },
          false,
        );
        const { featureCount, kinds, bounds, fields } = summary;
        layers.push({ name, crs, featureCount, kinds, bounds, fields, notes });
      } catch (error) {
        // One bad layer should not hide the others.
        if (names.length === 1 || !(error instanceof UserError)) throw error;
        layers.push({ name, error: error.message });
      }
    }
    return { type: 'data', format: input.format, bytes: input.file.size, layers };
  });
}
