/** What a sample of a layer's vertices says of its detail, and of the work that its tiles will be. */
import { zxyToTileId } from 'pmtiles';
import { firstTileId } from '../archive/pmtiles/format.js';
import type { Layer } from '../common/layer.js';
import { sideAt, WORLD_MIN, WORLD_SIZE } from '../common/mercator.js';
import { clamp } from '../common/numbers.js';
import { Polyline } from '../geometry/polyline.js';
import { PART, POINT, VERTEX } from '../snapshot/layout.js';
import { EVERYWHERE, trace } from '../snapshot/trace.js';
import { openSnapshot, type SnapshotView } from '../snapshot/view.js';

const SAMPLES = 512;
const PLACE_ZOOM = 20;
/** At the zoom picked, a typical segment, or gap between points, is at least this many tile units. */
const UNITS_IN_A_SEGMENT = 32;
const UNITS_BETWEEN_POINTS = 64;
/** Few features may lie far apart and yet be placed exactly. For points, a zoom more costs little. */
const LEAST_POINT_ZOOM = 10;
const LEAST_SHAPE_ZOOM = 6;
const GREATEST_ZOOM = 18;

export interface Survey {
  /** The lowest zoom that keeps the detail. */
  zoom: number;
  parts: number;
  vertices: number;
  /** Of all lines and rings, roughly, in sides of the world. */
  length: number;
  /** Where sampled vertices lie along the Hilbert curve, from 0 to 1. */
  places: number[];
}

export function surveyLayer({ snapshots, settings }: Layer): Survey {
  const survey: Survey = { zoom: 0, parts: 0, vertices: 0, length: 0, places: [] };
  const zoomFor = (distances: number[], units: number, least: number): number => {
    if (distances.length === 0) return 0;
    const typical = Float64Array.from(distances).sort()[distances.length >> 1];
    const zoom = Math.ceil(Math.log2((WORLD_SIZE * units) / (settings.extent * typical)));
    return clamp(zoom, least, GREATEST_ZOOM);
  };
  for (const view of snapshots.map(openSnapshot)) {
    const { gaps, segments } = sample(view, survey);
    const zooms = [
      zoomFor(gaps, UNITS_BETWEEN_POINTS, LEAST_POINT_ZOOM),
      zoomFor(segments, UNITS_IN_A_SEGMENT, LEAST_SHAPE_ZOOM),
    ];
    survey.zoom = Math.max(survey.zoom, ...zooms);
  }
  return survey;
}

function sample(view: SnapshotView, survey: Survey): { gaps: number[]; segments: number[] } {
  const firstVertexOf = (part: number): number =>
    view.sections.parts[part * PART.stride + PART.firstVertex];
  const vertexCount = view.sections.vertices.length / VERTEX.stride;
  const step = Math.max(vertexCount / SAMPLES, 1);
  const [gaps, segments]: number[][] = [[], []];
  const line = new Polyline();
  survey.parts += view.partCount;
  survey.vertices += vertexCount;

  for (let vertex = 0, part = -1; vertex < vertexCount; vertex += step) {
    const before = part;
    while (firstVertexOf(part + 1) <= vertex) part++;
    if (part !== before) trace(view, part, EVERYWHERE, 0, true, line);
    const { coordinates, end } = line;
    const at = (2 * Math.floor(vertex - firstVertexOf(part))) % end;
    const [x, y] = [coordinates[at], coordinates[at + 1]];
    survey.places.push(placeOf(x, y));
    if (view.kindOf(part) === POINT) {
      gaps.push(gapAt(view, x, y));
    } else {
      const other = at === 0 ? Math.min(2, end - 2) : at - 2;
      const length = Math.hypot(coordinates[other] - x, coordinates[other + 1] - y);
      segments.push(length);
      survey.length += (length * step) / WORLD_SIZE;
    }
  }
  return { gaps, segments };
}

/** Roughly, the distance to the nearest point that lies elsewhere. */
function gapAt({ pointBands }: SnapshotView, x: number, y: number): number {
  for (let reach = sideAt(GREATEST_ZOOM + 6); reach < sideAt(LEAST_POINT_ZOOM + 4); reach *= 2) {
    const isElsewhere = (_: number, otherX: number, otherY: number): boolean =>
      otherX !== x || otherY !== y;
    const finds = pointBands.some(
      ({ tree }) => tree.search(x - reach, y - reach, x + reach, y + reach, isElsewhere).length > 0,
    );
    if (finds) return reach;
  }
  return Infinity;
}

function placeOf(x: number, y: number): number {
  const cell = (at: number): number =>
    Math.min(Math.floor((at - WORLD_MIN) / sideAt(PLACE_ZOOM)), 2 ** PLACE_ZOOM - 1);
  return (zxyToTileId(PLACE_ZOOM, cell(x), cell(y)) - firstTileId(PLACE_ZOOM)) / 4 ** PLACE_ZOOM;
}
