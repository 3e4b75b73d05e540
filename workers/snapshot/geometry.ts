import type { Geometry, Position } from 'geojson';
import { type Box, xToLongitude, yToLatitude } from '../common/mercator.js';
import { emptyBox, extendBox, Polyline } from '../geometry/polyline.js';
import { IS_COLLECTION, IS_MULTI, LINE, POINT, SHELL } from './layout.js';
import { EVERY_VERTEX, EVERYWHERE, trace } from './trace.js';
import type { SnapshotView } from './view.js';

const path = new Polyline();
const partBox = emptyBox();

/** World coordinates hold seven decimals, so input with no more than that comes back unchanged. */
export function roundDegrees(degrees: number): number {
  return Math.round(degrees * 1e7) / 1e7 + 0;
}

/** A part in world coordinates, in a polyline that the next call overwrites. Rings are not closed. */
export function pathOf(view: SnapshotView, part: number): Polyline {
  trace(view, part, EVERYWHERE, EVERY_VERTEX, true, path);
  return path;
}

export function boxOf(view: SnapshotView, feature: number): Box {
  const box = emptyBox();
  for (let part = view.firstPartOf(feature); part < view.firstPartOf(feature + 1); part++) {
    extendBox(box, pathOf(view, part).measure(partBox));
  }
  return box;
}

/** A feature's geometry in degrees, as it was stored: wrapped, clamped, and with no repeated points. */
export function geometryOf(view: SnapshotView, feature: number): Geometry {
  const points: Position[] = [];
  const lines: Position[][] = [];
  const polygons: Position[][][] = [];
  for (let part = view.firstPartOf(feature); part < view.firstPartOf(feature + 1); part++) {
    const kind = view.kindOf(part);
    const positions = inDegrees(pathOf(view, part));
    if (kind === POINT) points.push(positions[0]);
    else if (kind === LINE) lines.push(positions);
    else if (kind === SHELL) polygons.push([closed(positions)]);
    else polygons[polygons.length - 1].push(closed(positions));
  }

  const flags = view.flagsOf(feature);
  const geometries = Object.entries({ Point: points, LineString: lines, Polygon: polygons })
    .filter(([, members]) => members.length > 0)
    .map(([type, members]) =>
      members.length > 1 || flags & IS_MULTI
        ? { type: `Multi${type}`, coordinates: members }
        : { type, coordinates: members[0] },
    ) as Geometry[];
  return flags & IS_COLLECTION ? { type: 'GeometryCollection', geometries } : geometries[0];
}

function inDegrees({ coordinates, end }: Polyline): Position[] {
  const positions: Position[] = [];
  for (let i = 0; i < end; i += 2) {
    const longitude = roundDegrees(xToLongitude(coordinates[i]));
    positions.push([longitude, roundDegrees(yToLatitude(coordinates[i + 1]))]);
  }
  return positions;
}

/** GeoJSON wants four positions in a ring, even in one that has no area. */
function closed(ring: Position[]): Position[] {
  do ring.push([...ring[0]]);
  while (ring.length < 4);
  return ring;
}
