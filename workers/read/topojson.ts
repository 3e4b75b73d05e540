import type { Feature, GeoJsonProperties } from 'geojson';
import { feature } from 'topojson-client';
import type { GeometryObject, Topology } from 'topojson-specification';
import { UserError } from '../common/errors.js';
import { asDamage } from './bytes.js';
import { BATCH_LENGTH } from './columns.js';
import type { DataFile } from './file.js';
import { takeShortWay } from './geometry/antimeridian.js';
import { crsName } from './json/feature.js';
import { holdsUnsafeNumber, isObject, parseJson, syntaxFault } from './json/parse.js';
import { featureTooLarge, MAX_FEATURE_BYTES } from './limits.js';
import { located, type Batch, type LayerReader, type ReadOptions } from './reader.js';
import { checkRoomToDecode } from './room.js';
import { countLineBreaks, readText } from './text.js';

/** What a position takes in the binary formats. */
const POSITION_BYTES = 16;
const BATCH_POSITIONS = 4096;

/** Listing the layers and reading one both need the whole file. */
const topologies = new WeakMap<DataFile, Topology>();

export async function listLayers(file: DataFile, options: ReadOptions): Promise<string[]> {
  return Object.keys((await readTopology(file, options)).objects);
}

export async function openLayer(file: DataFile, options: ReadOptions): Promise<LayerReader> {
  const topology = await readTopology(file, options);
  const object = topology.objects[options.table ?? ''];
  const members = object?.type === 'GeometryCollection' ? object.geometries : [object];
  if (!Array.isArray(members)) throw notTopoJson();
  return {
    crs: crsName((topology as { crs?: unknown }).crs),
    *batches(): Generator<Batch> {
      for (let next = 0; next < members.length;) {
        const first = next;
        const placeOf = (index: number): string => `feature ${first + index + 1}`;
        const features: Feature[] = [];
        let positions = 0;
        try {
          do {
            const count = countPositions(topology, members[next]);
            if (count * POSITION_BYTES > MAX_FEATURE_BYTES) throw featureTooLarge();
            checkRoomToDecode(count * POSITION_BYTES);
            positions += count;
            features.push(toFeature(topology, members[next]));
          } while (
            ++next < members.length &&
            next - first < BATCH_LENGTH &&
            positions < BATCH_POSITIONS
          );
        } catch (error) {
          throw located(asDamage(error, 'the topology'), placeOf(features.length));
        }
        file.fractionRead = next / members.length;
        yield { features, placeOf };
      }
    },
  };
}

function toFeature(topology: Topology, member: GeometryObject<GeoJsonProperties>): Feature {
  // Inside a collection, a collection is one geometry and not several features.
  const wrapped = feature(topology, { type: 'GeometryCollection', geometries: [member] });
  takeShortWay(wrapped.features[0].geometry);
  return wrapped.features[0];
}

/** An arc may be used any number of times, so a small file can describe a vast feature. */
function countPositions(topology: Topology, value: unknown): number {
  if (typeof value === 'number') {
    const arc = topology.arcs[value < 0 ? ~value : value];
    if (!Array.isArray(arc)) throw new UserError(`arc ${value} is missing; export the file again`);
    return arc.length;
  }
  if (isObject(value)) return countPositions(topology, value.arcs ?? value.geometries);
  if (!Array.isArray(value)) return 0;
  return value.reduce((sum: number, item) => sum + countPositions(topology, item), 0);
}

async function readTopology(file: DataFile, { encoding }: ReadOptions): Promise<Topology> {
  let topology = topologies.get(file);
  if (!topology) {
    topologies.set(file, (topology = parseTopology(await readText(file.chunks(), encoding))));
  }
  return topology;
}

function parseTopology(text: string): Topology {
  let value: unknown;
  try {
    value = parseJson(text, (parsed) => isObject(parsed) && holdsUnsafeNumber(parsed.objects));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const fault = syntaxFault(error, text);
    throw located(fault.error, `line ${1 + countLineBreaks(text.slice(0, fault.index))}`);
  }
  if (!isObject(value) || value.type !== 'Topology' || !isObject(value.objects))
    throw notTopoJson();
  return value as unknown as Topology;
}

function notTopoJson(): UserError {
  return new UserError(
    'this is not TopoJSON, which is a Topology with "objects"; check the ending',
  );
}
