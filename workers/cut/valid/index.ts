// Checking and repairing are one pipeline, which a sound ring leaves early:
//
//   tidy → shortcuts → pieces → bands → contacts → snap → graph → faces → outline
//              │          ▲                │
//            done         │              done
//                         └── raster, once the steps that effort.ts allows have run out
import type { Paths } from '../paths.js';
import { Bands } from './bands.js';
import { findContacts } from './contacts.js';
import { EdgeMeasures } from './edge-measures.js';
import { allowSteps, TooTangled } from './effort.js';
import { Faces } from './faces.js';
import { Graph } from './graph.js';
import { Lookout } from './lookout.js';
import { Nodes } from './nodes.js';
import { Outline } from './outline.js';
import { Pieces } from './pieces.js';
import { rasterize } from './raster.js';
import { isPlainlySimple, rewind } from './shortcuts.js';
import { snapToHotPixels } from './snap.js';
import { tidyRings } from './tidy.js';

const STEPS_FOR_A_FEATURE = 2 ** 24;
const STEPS_FOR_A_POINT = 256;

const pieces = new Pieces();
const bands = new Bands(pieces);
const nodes = new Nodes(pieces);
const graph = new Graph(pieces, nodes);
const measures = new EdgeMeasures(graph);
const faces = new Faces(graph, measures, new Lookout(bands, graph));
const outline = new Outline(graph, measures, faces);

/**
 * Makes one feature's rings a valid multipolygon, wound as MVT demands, with each shell before its
 * holes. It covers what some shell winds around and none of that shell's holes does, and may have
 * no ring at all. `rings` is changed; the result is either `rings` or scratch space that the next
 * call overwrites.
 */
export function validPolygons(rings: Paths): Paths {
  tidyRings(rings);
  if (rings.count === 0) return rings;
  if (rings.count === 1 && isPlainlySimple(rings, 0)) {
    rewind(rings, 0);
    return rings;
  }
  try {
    allowSteps(STEPS_FOR_A_FEATURE + (STEPS_FOR_A_POINT * rings.starts[rings.count]) / 2);
    return repair(rings);
  } catch (error) {
    if (!(error instanceof TooTangled)) throw error;
    // The grid bounds the work from here on.
    allowSteps(Infinity);
    const runs = rasterize(bands);
    tidyRings(runs);
    return runs.count === 0 ? runs : repair(runs);
  }
}

function repair(rings: Paths): Paths {
  pieces.split(rings);
  bands.build();
  nodes.clear();
  findContacts(bands, nodes);
  if (nodes.count === 0 && rings.count === 1) {
    rewind(rings, 0);
    return rings;
  }
  snapToHotPixels(bands, nodes);
  graph.build();
  measures.measure();
  faces.classify();
  return outline.trace();
}
