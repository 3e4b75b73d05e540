import type { Paths } from '../paths.js';
import { findContacts } from './contacts.js';
import { allowSteps, TooTangled } from './effort.js';
import { Faces } from './faces.js';
import { Graph } from './graph.js';
import { Nodes } from './nodes.js';
import { Outline } from './outline.js';
import { rasterize } from './raster.js';
import { Segments } from './segments.js';
import { isPlainlySimple, rewind } from './shortcuts.js';
import { snapToHotPixels } from './snap.js';
import { tidyRings } from './tidy.js';

const STEPS_FOR_A_FEATURE = 2 ** 24;
const STEPS_FOR_A_POINT = 256;

const segments = new Segments();
const nodes = new Nodes(segments);
const graph = new Graph(segments, nodes);
const faces = new Faces(segments, graph);
const outline = new Outline(graph, faces);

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
    const runs = rasterize(segments);
    tidyRings(runs);
    return runs.count === 0 ? runs : repair(runs);
  }
}

function repair(rings: Paths): Paths {
  segments.index(rings);
  nodes.clear();
  findContacts(segments, nodes);
  if (nodes.count === 0 && rings.count === 1) {
    rewind(rings, 0);
    return rings;
  }
  snapToHotPixels(segments, nodes);
  graph.build();
  faces.classify();
  return outline.trace();
}
